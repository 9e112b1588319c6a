"""Lattices and N-best lists, and the algorithms over their arc tables."""

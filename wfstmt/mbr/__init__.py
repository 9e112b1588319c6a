"""Minimum Bayes risk decoding of lattices and lists."""

"""Models that add a feature column to a lattice."""

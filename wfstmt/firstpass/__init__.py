"""A compact translator, whose purpose is rich lattices with features."""

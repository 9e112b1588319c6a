"""BLEU, chrF and TER as additive statistics, and between all pairs of a list."""

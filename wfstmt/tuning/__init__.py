"""Weights and settings chosen against references."""

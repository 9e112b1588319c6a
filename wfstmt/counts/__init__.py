"""The n-gram count store and its builder."""

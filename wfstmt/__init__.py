"""The second pass of machine translation."""

__version__ = "0.1.0"

"""The probability that each word of a translation is correct."""

"""The reversible tokeniser and edit alignment."""

"""Language-specific pynini grammars. They are not part of the installed package."""

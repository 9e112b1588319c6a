"""The Arabic-English and Chinese-English experiments. They are not part of the installed package."""

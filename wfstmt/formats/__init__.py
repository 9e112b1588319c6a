"""One module a file format; `inputs.open_input` opens any of them."""

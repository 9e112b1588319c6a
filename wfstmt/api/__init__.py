"""The functions that `import wfstmt` offers, one module a command."""

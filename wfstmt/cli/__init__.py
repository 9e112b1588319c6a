"""The `wfstmt` command: one thin module a subcommand, over `wfstmt.api`."""

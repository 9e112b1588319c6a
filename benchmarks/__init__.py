"""The programs that produce the figures in docs/. Each needs the public data in WFSTMT_DATA."""

from wfstmt.cli.main import main

main()

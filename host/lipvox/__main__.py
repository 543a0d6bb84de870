from lipvox.apps.cli import main

main()

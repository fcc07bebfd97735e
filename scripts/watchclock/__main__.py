from watchclock.cli.main import main

main()

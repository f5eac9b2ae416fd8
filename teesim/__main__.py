from teesim.cli import main

main()

from streamner.cli import main

main()

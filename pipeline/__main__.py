from lightsift.cli import main

main()

from cudamatrix.cli.program import main

main()

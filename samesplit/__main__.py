from samesplit.cli import main

main()

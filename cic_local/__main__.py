from cic_local.cli import main

main(prog_name="cic")

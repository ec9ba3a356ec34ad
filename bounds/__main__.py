from bounds.cli import main

main(prog_name="tdbounds")

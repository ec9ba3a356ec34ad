"""`python -m bounds` is the command `tdbounds`."""

from bounds.cli import main

main(prog_name="tdbounds")

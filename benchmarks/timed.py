"""Run `tdbounds`, and print on stderr the seconds that its Python function took, without its import."""

import sys
import time

import bounds
from bounds.cli import main

if (name := {"map": "stepsize_map"}.get(sys.argv[1], sys.argv[1])) in dir(bounds):
    function = getattr(bounds, name)

    def timed(**options: object) -> object:
        began = time.perf_counter()
        result = function(**options)
        print(time.perf_counter() - began, file=sys.stderr)
        return result

    setattr(bounds, name, timed)

main(prog_name="tdbounds")

"""Running the command line in this process."""

import json
import shlex

from click.testing import CliRunner

from bounds.cli import main


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def answer(line, status=0):
    """The JSON, which must be strict, and alone on stdout."""

    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(run(f"{line} --json", status).stdout, parse_constant=refuse)


def refusal(line):
    result = run(line, status=2)
    assert result.stdout == ""
    return result.stderr

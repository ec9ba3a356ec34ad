"""Tables of outcomes in CSV and TSV files and in DataFrames, as people and spreadsheets write them."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from algorithms import TDC, from_arrays, from_outcomes, load, save
from algorithms.base.errors import InputError, LimitError
from algorithms.sources import columns
from tests.command import answer, refusal
from tests.problems.helpers import SUFFIXES, assert_same_problem, reloaded, said, values_of

HEADER = "state,action,next_state,probability,reward,terminated\n"
ROWS = "A,go,A,0.5,1.5,false\nA,go,B,0.5,-0.5,false\nB,go,A,0.25,1000,false\nB,go,C,0.75,2,true\n"
CLEAN = HEADER + ROWS
# At γ = 1/2, A = 1/2 + (A + B)/4 and B = 251.5 + A/8.
VALUES = [2028 / 23, 6038 / 23]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **overrides):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / name, **{"gamma": 0.5, **overrides})

    return read


def frame():
    return pd.read_csv(io.StringIO(CLEAN))


def renamed(*names):
    return frame().replace(dict(zip(["A", "B", "C", "go"], names, strict=True))).to_csv(index=False)


def with_column(name, values):
    return frame().assign(**{name: values}).to_csv(index=False)


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas in quotes": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands with a point": GERMAN.replace("1000", "1.000"),
    "thousands with a comma": CLEAN.replace("1000", '"1,000"'),
    "thousands with a space": GERMAN.replace("1000", "1\u00a0000,00"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " ,  "),
    "upper case": CLEAN.upper().replace("NEXT_STATE", "Next State"),
    "empty rows": "\n,,,,,\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators": HEADER + ROWS.replace("\n", ",\n"),
    "title": 'sep=;\n"Weather, by state and action\nsecond line";;\nstate of 2026\n\n' + GERMAN,
    "comments": f"# {CLEAN}# the end\n",
    "other numbers": CLEAN.replace("0.25", "1/4").replace("0.75", "75%").replace("-0.5", "−5E-1"),
    "accounting": CLEAN.replace("-0.5", "(0.50)"),
    "flags as numbers": CLEAN.replace("false", "0").replace("true", "1.0"),
    "only true is marked": CLEAN.replace("false", ""),
    "another order": frame().iloc[:, ::-1].to_csv(index=False),
    "pandas' index": frame().to_csv(),
    "a note": with_column("Notes", ["a, b", "", "c", "d"]),
    "one idoutcome": with_column("idoutcome", 0),
    "no action": frame().drop(columns="action").to_csv(index=False),
    "short names": "s,a,s',probability,r,done\n" + ROWS,
    "from 0": renamed(0, 1, 2, 0),
    "from 1": renamed(1, 2, 3, 1),
    "floats": renamed("1.0", "2.0", "", "1.0"),
    "any numbers": renamed(-5, 20, 7, 3),
    "the end is -1": renamed(0, 1, -1, 0),
    "the end is a word": renamed(1, 2, "end", 1),
    "the end is far away": renamed(0, 1, 99999, 0),
    "-1 alone marks the end": frame().replace("C", -1).drop(columns="terminated").to_csv(index=False),
    "names that look like something else": renamed("NA", "None", "true", "null"),
    "leading zeros": renamed("01", "001", "1", "0"),
    "cells of a grid": renamed("1,1", "1,10", "1,0", "é"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it(form, read):
    assert_allclose(values_of(read(FORMS[form])), VALUES)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("form", ["clean", "from 1", "any numbers", "the end is -1"])
def test_a_table_can_be_saved_as_a_problem(form, suffix, read, tmp_path):
    problem = read(FORMS[form], "table.TSV")
    assert_same_problem(reloaded(problem, tmp_path / f"p{suffix}"), problem)
    with pytest.raises(InputError, match="a table holds only the outcomes"):
        save(problem, tmp_path / "p.csv")


def test_craams_five_columns(read):
    text = (
        '"idstatefrom","idaction","idstateto","probability","reward"\n0,0,0,0.5,1\n0,0,1,0.5,1\n1,0,0,1,0\n'
    )
    assert_allclose(values_of(read(text)), [1.6, 0.8])


def test_numbers_in_the_other_keys_count_as_the_table_does(read):
    problem = read(FORMS["from 1"], start="2", terminal="1", terminal_reward="ignored", target="[1, 1, 1]")
    assert_allclose(values_of(problem), [251.5])


def test_what_was_assumed_is_said_until_it_is_given(read):
    problem = read(FORMS["a note"])
    assert said(problem, "order A, B, C")
    assert said(problem, "not used", "Notes")
    assert said(problem, "first state, A")
    assert not said(load(problem, start="B"), "first state")


@pytest.mark.parametrize(
    ("separator", "cell", "other", "reward"),
    [
        (",", "1.234", "1", 1.234),
        (";", "1,234", "0,5", 1.234),
        (";", "1.234", "0,5", 1234),
        (";", "1.234", "0.5", 1.234),
    ],
)
def test_the_other_numbers_show_the_decimal_mark(separator, cell, other, reward, read):
    rows = [["state", "next_state", "probability", "reward"], ["0", "1", "1", cell], ["1", "0", "1", other]]
    assert read("\n".join(map(separator.join, rows))).mdp.reward[0] == reward


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("A", "é").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("s;s';probability;r\n\n0;0;1;1.234", "r on line 3 is '1.234', which could mean 1234 or 1.234"),
        ('s,to,probability,r\n0,0,1,"1,234"', "could mean 1234 or 1.234"),
        (HEADER + "A,go,A,1,0,false\nA,stay,A,0,5,1,false", "Column 7, which has no name, on line 3"),
        (HEADER + "A,go,A,1,0,false\n" * 200 + "A,go,A,0,5,1,false", "line 202"),
        (with_column("idoutcome", [0, 0, 1, 1]), "'idoutcome' has several values"),
        (with_column("cost", [0, 0, 1, 1]), "'cost' is unknown"),
        (with_column("finished", True), "'finished' is unknown"),
        (with_column("discount", 0.9), "give gamma"),
        (with_column("truncated", [0, 0, 1, 0]), "time limit"),
        (with_column("r", 0), "'reward' and 'r' both give the reward"),
        *[
            (CLEAN.replace("probability", p), f"'{p}' is unknown")
            for p in ("p", "Prob", "weight", "count", "T")
        ],
        (CLEAN.replace("probability", "Wahrscheinlichkeit"), "'Wahrscheinlichkeit' is unknown"),
        (CLEAN.replace("reward", "pay"), "no column reward.*'pay'"),
        (ROWS, "is a header"),
        (HEADER, "no rows"),
        ("Title\n\n" + CLEAN.replace("1000", "#DIV/0!"), "reward on line 6 is '#DIV/0!'"),
        (CLEAN.replace("1000", ""), "reward on line 4 is empty"),
        (CLEAN.replace("1000", "1.0.0"), "must be a number"),
        (CLEAN.replace("true", "maybe"), "terminated on line 5 is 'maybe'"),
        (CLEAN.replace("true", ""), "terminated on line 5 is empty"),
        (with_column("terminated", ""), "terminated on line 2 is empty"),
        (CLEAN.replace("go,B", "go,"), "next_state on line 3 is empty"),
        (renamed("1.1", "1.10", "2", "0"), "'1.10', and an earlier one is '1.1'"),
        ("to,from,probability,r\n0,0,0.5,0\n0,1,0.5,0\n1,0,1,0", "next state seem to be swapped"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_in_a_table_is_named(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_too_many_rows_or_states_are_refused(read, monkeypatch):
    with pytest.raises(LimitError, match="states"):
        read("s,to,r\n" + "".join(f"{k / 7},{k / 7},0\n" for k in range(10_001)))
    monkeypatch.setattr(columns, "MAX_ROWS", 3)
    with pytest.raises(LimitError, match="rows"):
        read(CLEAN)


@pytest.mark.parametrize(
    "table",
    [
        frame(),
        frame().convert_dtypes(),
        frame().astype(str),
        frame().astype({"state": "category"}).iloc[:, ::-1],
        frame().set_index(["state", "action"]),
        frame().reindex([0, 9, 1, 2, 3]),
        frame().assign(state=[1, 1, 2, 2], next_state=[1, 2, 1, np.nan]),
        frame().assign(state=[(0, 0)] * 2 + [(0, 1)] * 2, next_state=[[0, 0], [0, 1], [0, 0], None]),
    ],
)
def test_a_data_frame_is_read_by_its_columns(table):
    assert_allclose(values_of(load(table, gamma=0.5)), VALUES)
    assert_allclose(values_of(from_outcomes(table, gamma=0.5)), VALUES)


def test_pandas_objects_are_aligned_with_the_names_in_the_rows():
    features = pd.DataFrame({"x": [0, 0.5, 1]}, index=["C", "B", "A"])
    mask = pd.Series({"C": True, "B": False, "A": False})
    problem = from_outcomes(frame().drop(columns="terminated"), gamma=0.5, features=features, terminal=mask)
    assert problem.features.ravel().tolist() == [1, 0.5, 0]
    assert problem.mdp.terminal.states.tolist() == [2]


def test_one_problem_has_the_same_matrices_in_every_form(read):
    rng = np.random.default_rng(0)
    P, R, features = rng.dirichlet(np.ones(4), (4, 3)), rng.normal(size=(4, 3, 4)), rng.normal(size=(4, 2))
    keys = {"gamma": 0.9, "features": features, "target": "greedy:0.2"}
    rows = [(s, a, to, P[s, a, to], R[s, a, to]) for s, a, to in np.ndindex(P.shape)]
    table = pd.DataFrame(rows, columns=HEADER.split(",")[:5])
    from_one = table + np.array([1, 1, 1, 0, 0])
    cells = {
        (0, s): {f"a{a}": [(P[s, a, to], (0, to), R[s, a, to], False) for to in range(4)] for a in range(3)}
        for s in range(4)
    }
    expected = TDC(from_arrays(P, R, **keys))
    for problem in [
        from_outcomes(rows, **keys),
        from_outcomes(table.to_dict("records"), **keys),
        from_outcomes(table.to_dict("list"), **keys),
        load(cells, **keys),
        read(from_one.sample(frac=1, random_state=0).to_csv(sep=";", decimal=","), **keys),
    ]:
        for name in ("A", "C", "theta_star", "r_max"):
            assert_allclose(getattr(TDC(problem), name), getattr(expected, name), rtol=1e-11)


def test_the_command_line_reads_a_table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(frame().drop(columns="terminated").to_csv(index=False))
    assert "--gamma" in refusal(f"constants {path}")
    assert "terminal" in refusal(f"constants {path} --gamma 0.5")
    found = answer(
        f"""constants {path} --gamma 0.5 --start B --terminal C --target '{{"A": "go", "B": "go"}}'"""
    )
    assert_allclose(found["true_values"][:2], VALUES)


def test_pandas_is_imported_only_for_a_table():
    code = "import sys, algorithms; algorithms.load('boyan'); sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

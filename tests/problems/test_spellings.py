"""One log gives one problem, however its columns, states and numbers are written, and whatever holds it."""

import io
import json
import subprocess
import sys
from collections import namedtuple
from dataclasses import make_dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from algorithms import from_arrays, from_outcomes, from_samples, from_sparse, load
from algorithms.base.errors import InputError
from tests.problems.helpers import said, two_states, values_of

# At γ = 1/2, A = 2 + B/4 and B = 1 + A/2. The next state comes before the reward, unlike in plain rows.
NAMES = ["state", "action", "next_state", "reward", "done"]
ROWS = [(0, 0, 1, 0, False), (1, 0, 0, 1, False), (0, 0, 1, 4, True)]
VALUES = [18 / 7, 16 / 7]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
COLUMNS = FRAME.to_dict("list")
ARROW = [pl.DataFrame, pa.table, pa.record_batch]


@pytest.fixture
def read(tmp_path):
    def read(text, name="log.csv", **overrides):
        (tmp_path / name).write_text(text)
        return load(tmp_path / name, gamma=0.5, **overrides)

    return read


def spelled(a, b, other_a, other_b):
    """The log with two spellings of each state."""
    return FRAME.assign(state=[a, other_b, other_a], next_state=[b, other_a, other_b])


def records(names, kind=namedtuple):
    record = kind("Step", names)
    return [record(*row) for row in ROWS]


@pytest.mark.parametrize(
    "spellings",
    [
        ("(0, 0)", "(np.int64(0), np.int64(1))", "(np.int64(0), np.int64(0))", "(0, 1)"),
        ("0", "np.int64(1)", "np.int64(0)", "1.0"),
        ("(0, 0)", "(0,1)", "[0,\u00a00]", "0, 1"),
        ("[0 0]", "[ 0 10]", "[0. 0.]", "array([ 0., 10.], dtype=float32)"),
        ("[[0 0]\n [0 0]]", "[[0 0]\n [0 1]]", "((0, 0), (0, 0))", "[[0, 0], [0, 1]]"),
        ("(0, {'prob': 1})", "1", "0", "tensor(1)"),
        ("(array([0, 0]), {'mask': array([1, 1], dtype=int8)})", "[0 1]", "[0 0]", "[0 1]"),
        ("(4, False)", "(4, True)", "(4, np.False_)", "[4, true]"),
        ("a\u00e9", "b", "ae\u0301", "b"),
        ("a", "b", "np.str_('a')", "b"),
        ("0.1", "np.float32(0.2)", "0.10000000149011612", "0.2"),
        ((0, {"prob": 1}), 1, 0, 1),
        ((4, False), np.array([4, 1]), (4, 0), [4.0, True]),
    ],
    ids=str,
)
def test_a_state_has_one_identity_however_it_was_printed(spellings, read):
    log = spelled(*spellings)
    assert_allclose(values_of(read(log.to_csv(index=False))), VALUES)
    assert_allclose(values_of(from_samples(log, gamma=0.5)), VALUES)


def test_a_printed_state_keeps_its_text_and_answers_to_any_spelling(read):
    text = spelled(*["[0 0]", "[0 1]"] * 2).to_csv(index=False)
    problem = read(text, start=(0, 1), features={"(0,0)": [1], (0, 1): [2]})
    assert problem.mdp.state_labels == ("[0 0]", "[0 1]")
    assert (problem.mdp.start.tolist(), problem.features.tolist()) == ([0, 1], [[1], [2]])


@pytest.mark.parametrize(
    "pair", [("((1,), (2, 3))", "((1, 2), (3,))"), ("(0, 1]", "[0, 1)"), ("Hall(1)", "Room(1)"), ("NA", "SA")]
)
def test_names_that_only_look_alike_stay_apart(pair, read):
    assert_allclose(values_of(read(spelled(*sorted(pair) * 2).to_csv(index=False))), VALUES)


@pytest.mark.parametrize(
    ("spellings", "message"),
    [
        (("0", "1", "NA", "1"), "'NA' seems to mark a missing value"),
        (("(0, 0)", "(0, 1)", "#N/A", "(0, 1)"), "'#N/A' seems to mark"),
        (("0", "1", "[0]", "1"), r"0 and '\[0\]'"),
        (("0", "1", "\uff10", "1"), "0 and '\uff10'"),
        (("0.3", "1", repr(0.1 + 0.2), "1"), "0.3 and 0.30000000000000004"),
    ],
)
def test_a_doubtful_state_is_quoted(spellings, message, read):
    with pytest.raises(InputError, match=message):
        read(spelled(*spellings).to_csv(index=False))


@pytest.mark.parametrize(
    "header",
    [
        "s,a,sp,r,done",
        "s,a,s_,r,done",
        "s,a,s2,r,done",
        "s1,a,s2,r,done",
        "s_t,a_t,s_{t+1},r_t,done",
        "s_{t-1},a,s_t,r,done",
        "prev_state,action,state,reward,done",
        "state_,action_,next_state_,reward_,done_",
        "obs,act,obs_next,rew,terminated",
        "obs,actions,new_obs,rewards,dones",
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_later_of_two_states_is_the_next(header, step, read):
    log = FRAME.set_axis(header.split(","), axis=1).iloc[:, ::step]
    assert_allclose(values_of(read(log.to_csv(index=False))), VALUES)


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
@pytest.mark.parametrize(("rows", "quoting"), [([1, 2, 3], 0), (["7", "9", "12"], 2)])
def test_rs_row_names_have_no_cell_in_the_header(separator, rows, quoting, read):
    text = FRAME.set_axis(rows).to_csv(sep=separator, index_label=False, quoting=quoting)
    assert_allclose(values_of(read(text)), VALUES)


@pytest.mark.parametrize("column", [{"X": [3, 8, 5]}, {"...1": [1, 2, 3]}, {"line": [0, 1, 2]}])
def test_a_column_that_only_counts_the_rows_is_an_index(column, read):
    assert_allclose(values_of(read(FRAME.assign(**column).to_csv())), VALUES)


@pytest.mark.parametrize("ending", [",\n", ",,,\n"])
def test_rows_may_end_in_commas_from_any_line_on(ending, read):
    rows = FRAME.to_csv(index=False, header=False)
    text = FRAME.to_csv(index=False) + rows * 33 + rows.replace("\n", ending)
    assert_allclose(values_of(read(text)), VALUES)


@pytest.mark.parametrize(
    ("separator", "cell", "other", "reward"),
    [
        (",", "(1,200)", "2,000.50", -1200),
        (",", "( 1,200 )", "0.5", -1200),
        (";", "(1.200)", "0,5", -1200),
        (";", "(1,200)", "0,5", -1.2),
        (",", "1,200%", "0.5", 12),
        (",", "(1,200%)", "0.5", -12),
        (",", "(1,200)", "2,000", None),
        (";", "(1.200)", "2.000", None),
        (",", "1,200 %", "3", None),
    ],
)
def test_brackets_and_a_percent_sign_do_not_show_the_decimal_mark(separator, cell, other, reward, read):
    text = pd.DataFrame({"s": [0, 1], "to": [1, 0], "r": [cell, other]}).to_csv(sep=separator, index=False)
    if reward is None:
        with pytest.raises(InputError, match=r"on line 2 .* could mean \(?1200.* or \(?1\.200"):
            read(text)
    else:
        assert read(text).mdp.reward[0] == reward


def test_an_exit_reward_on_an_impossible_row_is_not_lost(read):
    text = "s,to,probability,r\nhall,hall,0.5,-1\nhall,door,0.5,-1\ndoor,door,{},10\n"
    keys = {"terminal": "door", "terminal_reward": "once"}
    with pytest.raises(InputError, match="state door is on a row whose probability is 0"):
        read(text.format(0), **keys)
    assert_allclose(values_of(read(text.format(1), **keys)), [2])  # V = −1 + 2.5 + V/4


@pytest.mark.parametrize(
    "log",
    [
        records(["s", "a", "s_", "r", "done"]),
        records(NAMES, make_dataclass),
        namedtuple("Batch", NAMES)(*zip(*ROWS, strict=True)),
        make_dataclass("Batch", NAMES)(*zip(*ROWS, strict=True)),
        {name: np.float32(cells)[:, None] for name, cells in COLUMNS.items()},
        COLUMNS | {name: np.eye(2)[::-1][COLUMNS[name]] for name in ("state", "next_state")},
        FRAME.to_dict(),
        *(make(COLUMNS) for make in ARROW),
        pl.DataFrame(COLUMNS).with_columns(pl.col("state", "next_state").cast(str).cast(pl.Categorical)),
        pa.Table.from_pandas(FRAME.set_axis([4, 9, 5])),
    ],
    ids=lambda log: type(log).__name__,
)
def test_whatever_has_named_columns_is_read_by_name(log):
    assert_allclose(values_of(from_samples(log, gamma=0.5)), VALUES)
    assert_allclose(values_of(load(log, gamma=0.5)), VALUES)


def test_a_file_of_arrays_may_hold_a_logs_columns(tmp_path, read):
    names = ["observations", "actions", "next_observations", "rewards", "terminals"]
    arrays = dict(zip(names, np.float32(ROWS).T, strict=True), timeouts=np.zeros(3, bool))
    np.savez(tmp_path / "log.npz", **arrays)
    np.savez(tmp_path / "whole.npz", gamma=0.5, **arrays)
    with np.load(tmp_path / "log.npz") as opened:
        problems = [from_samples(opened, gamma=0.5), load(tmp_path / "whole.npz")]
    problems += [read(FRAME.to_json(orient=orient), "log.json") for orient in ("records", "columns")]
    for problem in [*problems, load(tmp_path / "log.npz", gamma=0.5), read(json.dumps(COLUMNS), "log.json")]:
        assert_allclose(values_of(problem), VALUES)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (records(["state", "action", "after", "reward", "done"]), "no column next_state.*'after'"),
        (records(list("vwxyz")), "no column state"),
        (COLUMNS | {"state": [0, 1, 0, 1]}, "lengths are {'state': 4, 'action': 3"),
        ({"observations": [0, 1, 0, 1], "actions": [0] * 3, "rewards": [0, 1, 4]}, "no column next_state"),
        ({"x": [0], "y": [0], "z": [1]}, r"no column state.*Unknown: \['x'"),
        ([object()], "A row may be a list, a tuple, a dictionary"),
        (pl.DataFrame(COLUMNS).lazy(), "must be a data frame"),
    ],
)
def test_what_names_do_not_settle_is_refused(log, message):
    with pytest.raises(InputError, match=message):
        from_samples(log, gamma=0.5)


def test_states_may_be_called_what_columns_are():
    P = {"s1": {"a": [(1, "s2", 1, False)]}, "s2": {"r": [(1, "s1", 3, True)]}}
    assert_allclose(values_of(load(P, gamma=1)), [4, 3])
    with pytest.raises(InputError, match="in this order"):
        load({0: {0: [namedtuple("Outcome", "reward next_state p")(1, 0, 1)]}}, gamma=0.5)


@pytest.mark.parametrize("make", ARROW)
def test_arrow_tables_of_outcomes_policies_and_features(make):
    table = make({"s": [0, 0, 1], "to": [0, 1, 0], "reward": [0.25, 0.75, 1], "probability": [0.5, 0.5, 1]})
    for read in (from_outcomes, load):  # A = 1/2 + (A + B)/4 and B = 1 + A/2
        assert_allclose(values_of(read(table, gamma=0.5)), [1.2, 1.6])

    named = from_arrays(**two_states(states=["low", "high"], actions=["left", "right"]))
    for target in [
        {"right": [1, 0], "left": [0, 1]},
        {"right": [0, 1], "state": ["high", "low"], "left": [1, 0]},
        {"state": ["high", "low"], "action": ["left", "right"]},
    ]:
        assert load(named, target=make(target)).target.tolist() == [[0, 1], [1, 0]]
    assert load("two-state", target=make({"1": [1, 1], "0": [0, 0]})).target.tolist() == [[0, 1], [0, 1]]
    assert load(named, features=make({"x": [2, 1], "state": ["high", "low"]})).features.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="could be a feature"):
        load("coin", features=make({"state": [1, 0], "x": [2, 1]}))

    moves = make({"from": ["a", "b"], "b": [1, 0], "a": [0, 1]})
    problem = from_sparse([moves], make({"state": ["b", "a"], "reward": [1, 0]}), gamma=0.5)
    assert_allclose(values_of(problem), [2 / 3, 4 / 3])
    assert not said(problem, "in order")


def test_columns_with_default_names_are_plain_rows():
    plain = [(s, a, r, to, end) for s, a, to, r, end in ROWS]
    assert_allclose(values_of(from_samples(pl.DataFrame(plain, orient="row"), gamma=0.5)), VALUES)


def test_numbered_columns_follow_their_numbers():
    moves = pd.read_csv(io.StringIO("1,0\n1,0\n0,1"))  # each state leads to the other
    assert_allclose(values_of(from_arrays(moves, [0, 1], gamma=0.5)), [2 / 3, 4 / 3])


def test_polars_is_read_without_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None; import algorithms, polars;"
        "log = polars.DataFrame({'r': [3], 'to': ['a'], 's': ['a']});"
        "assert algorithms.load(log, gamma=0.5).mdp.reward.tolist() == [3]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

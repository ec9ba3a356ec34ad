"""Saving without loss, files as people write them, and files that are damaged."""

import json
import pickle
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.sources import CATALOGUE, from_arrays, load, save
from algorithms.tdc import TDC
from tests.problems.helpers import SUFFIXES, assert_same_problem, reloaded, two_states
from tests.support import random_problem

DATA = Path(__file__).parent / "data"
COIN = (
    'gamma = 0.1\ntransitions = [["1/2", "1/2"], ["1/2", "1/2"]]\nrewards = [2, 0]\nfeatures = [[1], [1]]\n'
)
AWKWARD = {
    "renormalised": two_states(transitions=[[0.3333, 0.6666], [1e-17, 1]], rewards=[1 / 3, 1e-300]),
    "last action never available": two_states(rewards=[[0, -np.inf], [1, -np.inf]], start=0),
    "last state never entered": two_states(transitions=[[1, 0], [0, 0]], rewards=[1, 0]),
    "terminal": two_states(terminal=[1], rewards=[[0, 1], [1 / 3, -np.inf]], terminal_reward="forever"),
    "terminal, dropped": two_states(terminal=[1], rewards=np.arange(8).reshape(2, 2, 2)),
    "numbers as names": two_states(states=[1, 0], actions=[-0.5, 7], start=0),
    "text": two_states(name='"θ"\\\n<b>\x7f😀', states=["1", "a 'b'"], actions=["[x]", "#"], start="1"),
}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_saving_loses_nothing(suffix, tmp_path):
    problems = [load(source) for source in (*CATALOGUE, "gym:FrozenLake-v1")]
    problems += [random_problem(seed, control=seed > 5) for seed in range(12)]
    problems += [from_arrays(**keys) for keys in AWKWARD.values()]
    for problem in problems:
        save(problem, tmp_path / f"saved{suffix}")
        assert_same_problem(load(tmp_path / f"saved{suffix}"), problem)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_files_of_version_1_stay_readable(suffix):
    problem = load(DATA / f"version-1{suffix}")
    assert_same_problem(problem, load(DATA / "version-1.toml"))
    assert (problem.name, problem.mdp.state_labels) == ("corridor θ", ("near", "far", "never"))
    model = TDC(problem)
    # Going is best: far is worth 8, and near −2 + 0.75·8, which is twice its weight.
    assert_allclose(model.coordinates.to_user(model.theta_star), [2, 8])
    assert_allclose(model.coordinates.to_user(model.theta0), [1, -1])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("coin.toml", COIN.encode("utf-8-sig")),
        ("coin.toml", COIN.replace("\n", "\r\n").encode()),
        ("coin.TOML", COIN.upper().encode()),
        ("coin.toml", (COIN + 'Behavior = "Uniform"\ntarget = "behavior"').encode()),
        ("coin.toml", COIN.replace('"1/2"', '" 1 / 2 "').replace("0.1", '"1e-1"').encode()),
        *[
            ("coin.json", text.encode(encoding))
            for text in [
                '{"Gamma": 0.1,\r\n"transitions": [[0.5, 0.5], [0.5, 0.5]], "rewards": [2, 0], "w0": null}'
            ]
            for encoding in ("utf-8-sig", "utf-16")
        ],
    ],
)
def test_files_as_people_save_them(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    model = TDC(load(str(tmp_path / name)))
    assert model.problem.name == "coin"
    assert_allclose(model.true_values, [2 + 1 / 9, 1 / 9])


@pytest.mark.parametrize("name", ["", "  "])
def test_a_blank_name_is_no_name(name, tmp_path):
    (tmp_path / "coin.toml").write_text(f'{COIN}name = "{name}"')
    assert load(tmp_path / "coin.toml").name == "coin"
    assert from_arrays(**two_states(name=name)).name == "problem"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_problem_without_a_name_takes_that_of_its_file(suffix, tmp_path):
    assert reloaded(from_arrays(**two_states()), tmp_path / f"mine{suffix}").name == "mine"
    assert reloaded(load("coin"), tmp_path / f"mine{suffix}").name == "coin"


def test_an_override_replaces_a_key_before_it_is_checked(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(two_states(gamma=None, target="nonsense")))
    assert load(tmp_path / "p.json", gamma="0.5", target="uniform").mdp.gamma == 0.5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *[(f"p{suffix}", b"", "is empty") for suffix in SUFFIXES],
        ("p.toml", b"# nothing\n", "needs transitions"),
        ("p.toml", COIN[:30].encode(), "as TOML"),
        ("p.toml", COIN.encode("utf-16"), "not UTF-8"),
        ("p.toml", f"{COIN}Gamma = 0.2".encode(), "'gamma' is given twice"),
        ("p.toml", f"{COIN}behavior = 1\nbehaviour = 1".encode(), "'behaviour' is given twice"),
        ("p.toml", f"{COIN}version = 2\nnew = 1".encode(), "version 2.*Upgrade"),
        ("p.toml", f"{COIN}start = 2026-01-01".encode(), "start must be a number"),
        ("p.toml", f"{COIN}name = 0x{'f' * 5000}".encode(), "name must be text"),
        ("p.toml", f"{COIN}w0 = [0x{'f' * 5000}]".encode(), r"w0\[0\] is too large"),
        ("p.toml", b"w0 = " + b"[" * 5000 + b"]" * 5000, "nested too deeply"),
        ("p.json", b"[" * 200_000, "nested too deeply"),
        ("p.json", b'{"gamma": 0.9, "tr', "as JSON.*line 1"),
        ("p.json", b"[1]", "one JSON object"),
        ("p.json", b'{"gamma": 0.9, "gamma": 0.5}', "'gamma' is given twice"),
        ("p.json", b'{"gamma": ' + b"1" * 5000 + b"}", "as JSON"),
        ("p.npz", b"not an archive", "as NPZ"),
        ("p.yaml", b"gamma: 1", r"\.toml, \.json or \.npz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_named_with_its_fault(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(tmp_path / name)


def test_a_missing_file_and_a_directory_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load(str(tmp_path / "missing.toml"))
    with pytest.raises(InputError, match="is a directory"):
        load(tmp_path)


def test_npz_never_unpickles(tmp_path, monkeypatch):
    np.savez(tmp_path / "p.npz", **two_states(features=np.array([[1], [2]], dtype=object)))
    monkeypatch.setattr(pickle, "load", pytest.fail)
    with pytest.raises(InputError, match="features holds pickled"):
        load(tmp_path / "p.npz")


def test_npz_may_hold_fractions_and_small_types(tmp_path):
    keys = {
        "transitions": [["1/2", "1/2"]] * 2,
        "rewards": np.int8([2, 0]),
        "features": np.ones((2, 1), bool),
    }
    np.savez(tmp_path / "p.npz", gamma=np.float32(0.5), **keys)
    assert_allclose(TDC(load(tmp_path / "p.npz")).theta_star, [2])


def test_npz_with_a_stray_member_is_refused(tmp_path):
    save(load("coin"), tmp_path / "p.npz")
    with zipfile.ZipFile(tmp_path / "p.npz", "a") as archive:
        archive.writestr("notes.txt", "some notes")
    with pytest.raises(InputError, match="as NPZ"):
        load(tmp_path / "p.npz")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_bytes_give_a_problem_or_a_message(suffix, tmp_path):
    original, draw, refused = (DATA / f"version-1{suffix}").read_bytes(), random.Random(0), 0
    for trial in range(300):
        content = bytearray(original[: draw.randrange(len(original))] if trial % 4 == 0 else original)
        for _ in range(draw.randint(1, 3) if trial % 4 else 0):
            content[draw.randrange(len(content))] = draw.choice(b'0159-e.,[]"\x00\xff')
        (tmp_path / f"p{suffix}").write_bytes(content)
        try:
            assert np.isfinite(TDC(load(tmp_path / f"p{suffix}")).theta_star).all()
        except InputError:
            refused += 1
    assert 100 < refused < 300


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "figure.png"
    path.write_text("good")

    def write_half():
        with replacing(path) as draft:
            draft.write_text("ha")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match=r"figure\.png: No space left"):
        write_half()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("good", [path])


def test_a_write_keeps_the_suffix_the_permissions_and_a_link(tmp_path):
    path, link = tmp_path / "real.png", tmp_path / "link.png"
    path.touch(mode=0o600)
    link.symlink_to(path)
    with replacing(link) as draft:
        assert draft.suffix == ".png"
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


@pytest.mark.parametrize("name", ["missing/p.toml", "folder.toml", "p.txt"])
def test_saving_to_a_bad_place_is_refused(name, tmp_path):
    (tmp_path / "folder.toml").mkdir()
    with pytest.raises(InputError, match=name):
        save(load("coin"), tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "character"),
    [
        ("a.toml", 'name = "a"\r\ngamma\u00a0= 0.9', "NO-BREAK SPACE"),
        ("a.toml", "\ufeffname = \u201ca\u201d", "LEFT DOUBLE QUOTATION MARK"),
        ("a.json", '{"name": "θ",\n "gamma": \u22120.9}', "MINUS SIGN"),
    ],
)
def test_a_character_that_looks_like_another_is_named(tmp_path, name, text, character):
    (tmp_path / name).write_bytes(text.encode())
    with pytest.raises(InputError, match=f"The character there is {character}"):
        load(tmp_path / name)

"""An algorithm or a theorem from outside the package works in every command, or is refused."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile

import numpy as np
import pytest

import algorithms
import bounds
from bounds.methods.registry import ALGORITHMS, PAPERS
from tests.command import answer, refusal, run
from tests.effort import one_in
from tests.frame.plugin import ENTRY_POINTS, SOURCE, STRIDE, ClippedTD

# On the coin θ* = 10/9 and R = 20/9, so G = 2 + 1.1·20/9.
STRIDE_ON_THE_COIN = (10 / 9 + 100 * 1e-4 * (2 + 22 / 9)) ** 2


@pytest.fixture
def _registered(monkeypatch):
    for registry in (ALGORITHMS, PAPERS):
        monkeypatch.setattr(registry, "entries", dict(registry.entries))
    bounds.register(ClippedTD)
    bounds.register(STRIDE)


@pytest.mark.usefixtures("_without_certificate")
def test_the_objects_themselves_are_enough():
    found = bounds.check("coin", algorithm=ClippedTD, paper=STRIDE, alpha=1e-4, steps=100)
    assert found.bound.bound == pytest.approx(STRIDE_ON_THE_COIN)
    assert found.simulation.mean[-1] < found.bound.bound < found.bound.trivial == pytest.approx((30 / 9) ** 2)
    settings = json.loads(json.dumps(found.to_json()))["settings"]
    assert (settings["algorithm"], settings["paper"]) == ("clipped-td", "stride")


def test_the_algorithm_gets_its_own_numbers():
    """One state, where the target takes the action that pays. Clipping halves the rate."""
    outcomes = [[0, 0, 0, 1, 1, False], [0, 1, 0, 1, 0, False]]
    problem = algorithms.from_outcomes(outcomes, gamma=0, target=[[1, 0]])
    for algorithm, ratio in ((ClippedTD, 1), ("td", 2)):
        found = bounds.exact(problem, algorithm=algorithm, alpha=0.1, steps=7)
        assert found.mean[-1] == pytest.approx(((1 + (1 - 0.1 * ratio) ** 2) / 2) ** 7)


@pytest.mark.usefixtures("_registered")
@one_in(
    2,
    command=["check --steps 100", "constants", "bound", "audit", "plan --error 0.1 --schedules constant"],
    paper=["--paper stride", ""],
)
def test_every_command_with_a_paper(command, paper, tmp_path):
    line = f"{command} coin --algorithm clipped-td {paper}"
    assert answer(line)["settings"]["algorithm"] == "clipped-td"
    assert "Clipped TD on coin" in run(f"{line} --plot {tmp_path / 'figure.svg'}").stdout


@pytest.mark.usefixtures("_registered")
@pytest.mark.parametrize("command", ["simulate", "exact", "map", "certify"])
def test_every_command_without_one(command):
    assert "Clipped TD on coin" in run(f"{command} coin --algorithm clipped-td --steps 100").stdout


@pytest.mark.usefixtures("_registered")
def test_a_registered_paper_is_explained():
    assert "stride" in [each["paper"] for each in answer("explain G")["entries"]]
    assert answer("errata --paper stride")["errata"] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"alpha_decay": 0.5}, "decay"), ({"blocks": 2}, "blocks"), ({"average_from": 5}, "last iterate")],
)
def test_a_paper_covers_only_what_its_symbols_express(options, cause):
    found = bounds.bound("coin", algorithm="td", paper=STRIDE, steps=100, **options)
    assert (found.verdict, found.curve([10])) == ("not-applicable", [None])
    assert cause in found.reason


class OverridesUpdate(algorithms.TDC):
    def update(self, o, theta, w, alpha, beta, radii=None):
        return super().update(o, theta, w, alpha / 2, beta)


class ClipsItsError(algorithms.TDC):
    def theta_direction(self, x, theta, w):
        return x.ratio * np.clip(x.td_error(theta), -1e3, 1e3) * x.phi


class WeighsItsFeatures(algorithms.TDC):
    def theta_direction(self, x, theta, w):
        return super().theta_direction(x, theta, w) / (1 + np.arange(x.phi.shape[-1]))


@pytest.mark.parametrize("question", [bounds.simulate, bounds.exact, bounds.bound, bounds.stepsize_map])
@pytest.mark.parametrize("algorithm", [OverridesUpdate, ClipsItsError, WeighsItsFeatures])
def test_an_update_that_cannot_be_followed_never_gets_its_parents_numbers(question, algorithm):
    with pytest.raises(algorithms.InputError, match=algorithm.__name__):
        question("random-walk", algorithm=algorithm, steps=10)


def test_a_subclass_has_neither_its_parents_name_nor_its_paper():
    with pytest.raises(algorithms.InputError, match="about TDC, not ClipsItsError"):
        bounds.bound("coin", algorithm=ClipsItsError, paper="xu-zou-liang")
    with pytest.raises(algorithms.InputError, match="built-in"):
        bounds.register(type("Impostor", (algorithms.TD,), {"name": "tdc"}))


def test_as_a_separate_package(tmp_path):
    groups = tomllib.loads(ENTRY_POINTS)["project"]["entry-points"]
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: my-td\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
        "entry_points.txt": "".join(
            f"[{group}]\n{name} = {place}\n"
            for group, points in groups.items()
            for name, place in points.items()
        ),
    }
    wheel, site = tmp_path / "my_td-1-py3-none-any.whl", tmp_path / "site"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("my_td.py", SOURCE)
        for name, content in about.items():
            archive.writestr(f"my_td-1.dist-info/{name}", content)
    install = ["install", "--quiet", "--no-index", "--disable-pip-version-check", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    line = [
        "check",
        "coin",
        "--algorithm=clipped-td",
        "--paper=stride",
        "--alpha=1e-4",
        "--steps=100",
        "--json",
    ]
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-m", "bounds", *line],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        check=True,
    )
    found = json.loads(done.stdout)
    assert found["bound"]["bound"] == pytest.approx(STRIDE_ON_THE_COIN)
    assert found["simulation"]["mean"][-1] == pytest.approx(found["exact"]["mean"][-1], rel=0.01)


@pytest.mark.usefixtures("_without_certificate", "_registered")
def test_a_plug_in_has_parameters_of_its_own():
    """With the ratios 2 and 0 and a clip c ≤ 2, a step multiplies the error by (1 + (1 − αc)²)/2."""
    outcomes = [[0, 0, 0, 1, 1, False], [0, 1, 0, 1, 0, False]]
    problem = algorithms.from_outcomes(outcomes, gamma=0, target=[[1, 0]])
    expected = {clip: ((1 + (1 - 0.1 * clip) ** 2) / 2) ** 7 for clip in (0.5, 1.5)}
    found = bounds.exact(problem, algorithm=ClippedTD, parameters={"clip": "3/2"}, alpha=0.1, steps=7)
    assert found.mean[-1] == pytest.approx(expected[1.5])
    assert found.settings["parameters"] == {"clip": 1.5}
    assert "clip = 1.5" in repr(found)
    assert found.command("exact").count("--parameter clip=3/2") == 1

    swept = bounds.compare(
        problem, algorithm="clipped-td,td", parameters={"clip": [0.5, 1.5]}, alpha=0.1, steps=7
    )
    last = {row["clip"]: row["value"] for row in swept.rows if (row["method"], row["steps"]) == ("exact", 7)}
    assert last == pytest.approx(expected | {None: ((1 + 0.8**2) / 2) ** 7})
    typed = answer("compare coin --algorithm clipped-td --parameter clip=0.5,1.5 --steps 7")
    assert (typed["varied"], typed["settings"]["parameters"]) == (["clip"], {"clip": [0.5, 1.5]})
    again = bounds.compare(**typed["settings"]).rows
    assert [row["value"] for row in again] == [row["value"] for row in typed["rows"]]


def test_an_option_is_short_for_the_parameter_of_its_name():
    line = "exact coin --algorithm tdrc --steps 10"
    short, long = (
        answer(f"{line} {each}")["mean"] for each in ("--regularisation 3", "--parameter regularisation=3")
    )
    assert short == long != answer(line)["mean"]


@pytest.mark.usefixtures("_registered")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--algorithm clipped-td --parameter clap=2", "no parameter clap. It has clip"),
        ("--algorithm clipped-td --parameter clip=-1", "clip must be a number from 0"),
        ("--algorithm clipped-td --parameter clip", "NAME=VALUE"),
        ("--algorithm clipped-td --parameter clip=1 --parameter clip=2", "once for each name"),
        ("--algorithm tdrc --regularisation 1 --parameter regularisation=2", "given twice"),
    ],
)
def test_a_bad_parameter(options, cause):
    assert cause in refusal(f"exact coin {options}")


def test_a_parameter_never_replaces_what_the_model_holds():
    class Discounted(algorithms.TD):
        parameters = (algorithms.Parameter("gamma", "A discount.", 0.5),)

    with pytest.raises(algorithms.InputError, match="already has an attribute gamma"):
        bounds.exact("coin", algorithm=Discounted)


def test_a_plug_in_that_cannot_be_loaded_stops_only_who_asks_for_it(tmp_path, monkeypatch, caplog):
    (record := tmp_path / "gone-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: gone\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(
        "[tdbounds.algorithms]\ngone-td = gone:GoneTD\n[tdbounds.papers]\ngone = gone:PAPER\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for registry in (ALGORITHMS, PAPERS):
        monkeypatch.setattr(registry, "entries", dict(registry.entries))
    for line in (
        "explain K_f1",
        "errata missing-radius",
        "evaluate K_f1 --problem coin",
        "plan coin --error 0.5",
    ):
        run(line)
    [note] = caplog.messages
    assert "The paper gone is a plug-in that cannot be loaded" in note
    assert "gone-td is a plug-in that cannot be loaded" in refusal("exact coin --algorithm gone-td")
    assert "uninstall the package gone" in refusal("bound coin --paper gone")

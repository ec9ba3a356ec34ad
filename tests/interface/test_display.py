"""Figures, the report, LaTeX and Jupyter. Users' labels stay text in all of them."""

import base64
import io
import re
import sys
from html.parser import HTMLParser

import pytest

import bounds
from algorithms import InputError, from_arrays
from bounds.media import progress, terminal
from tests.command import run

NAME = r"<script>alert(1)</script> $\frac{ 50% & [bold]x[/bold] é 状態" + "\x1b[31m"
STATES = ["<b>a</b>", r"$\oops_$"]


@pytest.fixture(scope="module")
def labelled():
    return from_arrays([[0.5, 0.5], [0.2, 0.8]], [1, 0], gamma=0.5, name=NAME, states=STATES)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize(
    "line",
    [
        "check coin --steps 1000",
        "check coin --steps 0",
        "check coin --steps 1e40",
        "check coin --theorem 3 --alpha 1 --beta 1 --error 0.7 --runs 2",
        "check two-state-control --algorithm greedy-gq --steps 1000 --runs 1",
        "constants coin --alpha-decay 1 --beta-decay 0.999",
        "bound coin --alpha-decay 0.6 --beta-decay 0.4 --quantity tracking",
        "bound two-state --theorem 3",
        "simulate baird --algorithm td --alpha 0.1 --runs 2",
        "simulate theta-2theta --steps 0",
        "exact theta-2theta --steps 0",
        "exact two-state --alpha 5 --beta 5",
        "plan coin --error 0.01 --schedules constant,averaged",
        "map coin --steps 1000",
    ],
)
def test_plot_writes_a_picture(tmp_path, line):
    path = tmp_path / "figure.png"
    run(f"{line} --plot {path}")
    assert path.read_bytes().startswith(b"\x89PNG")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.usefixtures("_without_remedy")
def test_the_figure_shows_the_results_own_numbers():
    result = bounds.check("theta-2theta", steps=1000, alpha=0.001, beta=0.01)
    lines = {line.get_label(): line.get_ydata()[-1] for line in result.plot().axes[0].lines}
    expected = [result.bound.bound, result.bound.trivial, 1, result.certificate.bound]
    expected += [result.simulation.mean[-1], result.plain_simulation.mean[-1], result.exact.mean[-1]]
    assert list(lines.values()) == pytest.approx(expected)
    assert [label.split()[3] for label in lines if "runs" in label] == ["projected", "plain"]


@pytest.mark.usefixtures("_without_remedy")
def test_a_failed_figure_leaves_the_old_one(tmp_path, monkeypatch):
    def fail(self, path, **_):
        path.write_bytes(b"half")
        raise OSError("disk full")

    path = tmp_path / "figure.png"
    path.write_bytes(b"good")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    assert "disk full" in run(f"bound coin --plot {path}", status=2).stderr
    assert path.read_bytes() == b"good"


def test_the_report_is_whole_and_needs_no_network(tmp_path, labelled):
    result = bounds.check(labelled, steps=1000)
    result.html(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    tags = [tag for tag, _ in page.tags]
    assert not {"script", "link", "b", "a"} & set(tags)
    assert tags.count("math") > 60
    assert "sub" in tags
    assert "<sub>" not in page.text
    assert "<script>alert(1)</script>" in page.text
    assert STATES[0] in page.text
    assert "\x1b" not in page.text
    for part in ("is vacuous", "Assumptions", "True values", "Mixing", "Lemma 12", "Audit", "tdbounds check"):
        assert part in page.text
    pictures = [attributes["src"] for tag, attributes in page.tags if tag == "img"]
    assert len(pictures) == 3
    assert all(
        base64.b64decode(each.removeprefix("data:image/svg+xml;base64,")).startswith(b"<?xml")
        for each in pictures
    )


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({"transitions": [[0, 1], [1, 0]]}, {}),
        ({"transitions": [[1, 0], [0, 1]], "start": [0.5, 0.5]}, {}),
        ({"transitions": [[0.5, 0.5], [0.5, 0.5]]}, {"algorithm": "greedy-gq"}),
    ],
    ids=["periodic", "two classes", "greedy-gq"],
)
def test_every_verdict_has_a_report(tmp_path, keys, options):
    result = bounds.check(from_arrays(rewards=[1, 0], gamma=0.5, **keys), steps=100, **options)
    result.html(tmp_path / "report.html")
    text = Page((tmp_path / "report.html").read_text(encoding="utf-8")).text
    after_the_title = result.reason.split(" ", 2)[2]  # the page adds whose theorem it is
    assert after_the_title.replace("_", "") in text.replace("_", "")
    assert "\\" not in text


@pytest.mark.usefixtures("_without_remedy")
def test_labels_stay_text_in_the_terminal_jupyter_and_figures(labelled):
    result = bounds.check(labelled, steps=100)
    assert "[bold]x[/bold]" in repr(result)
    assert "\x1b" not in repr(result)
    fragment = Page(result._repr_html_())
    assert "<script>alert(1)</script>" in fragment.text
    assert "script" not in [tag for tag, _ in fragment.tags]
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_an_explanation_is_typeset_in_jupyter():
    assert re.search(r"\$\$\nK_\{f_1\} = ", bounds.explain("K_f1")._repr_markdown_())


def test_latex_escapes_labels(labelled):
    table = bounds.constants(labelled).latex()
    assert r"\$\textbackslash{}frac\{ 50\% \&" in table
    assert r"$K_{f_1}$" in table


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize(("ask", "label"), [(bounds.simulate, "simulation"), (bounds.constants, "mixing")])
def test_progress_shows_only_where_someone_is_watching(monkeypatch, ask, label, watched):
    stderr = io.StringIO()
    stderr.isatty = lambda: watched
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    ask("coin", steps=100)
    assert (label in stderr.getvalue()) == watched


@pytest.mark.parametrize(
    "ask", [bounds.problems, lambda: bounds.errata("missing-radius"), lambda: bounds.explain("m")]
)
def test_a_result_without_a_figure_says_so(ask):
    with pytest.raises(InputError, match="no figure"):
        ask().plot()


def test_a_slow_mixing_rate_does_not_print_as_one():
    found = bounds.constants(from_arrays([[1 - 1e-6, 1e-6], [1e-6, 1 - 1e-6]], [1, 0], gamma=0.5))
    assert "0.999998" in repr(found)
    assert "0.999998" in found.latex()


@pytest.mark.parametrize("width", [30, 50, 70])
def test_a_narrow_terminal_loses_no_digit(monkeypatch, width):
    result = bounds.exact("coin")
    numbers = set(re.findall(r"\d[\d.,e-]*\d", repr(result)))
    monkeypatch.setattr(terminal, "WIDTH", width)
    assert numbers == set(re.findall(r"\d[\d.,e-]*\d", repr(result)))

"""Every question takes a schedule, and every figure can go on the user's Axes."""

import pytest
from matplotlib.figure import Figure

import bounds
from algorithms import Blockwise, InputError, Polynomial

SHORT = {"steps": 70}


@pytest.mark.parametrize("name", ["check", "bound", "constants", "certify"])
def test_a_schedule_gives_what_its_options_give(name):
    question = getattr(bounds, name)
    by_options = question("coin", alpha=0.01, beta=0.04, blocks=3, **SHORT).to_json()
    blocks = Blockwise((10, 20, 40), (0.01, 0.005, 0.0025), (0.04, 0.02, 0.01))
    by_schedule = question("coin", schedule=blocks, **SHORT).to_json()
    key = {"check": "ladder", "constants": "constants"}.get(name, "bound")
    assert by_schedule[key] == by_options[key]


def test_no_theorem_speaks_of_blocks_that_it_does_not_cover():
    found = bounds.check("coin", schedule=Blockwise((10, 20), (0.01, 0.02), (0.1, 0.1)), **SHORT)
    assert (found.bound.bound, found.certificate.certified) == (None, True)
    assert "in the first of 2 blocks" in repr(found)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (name, SHORT)
            for name in ("check", "bound", "constants", "simulate", "exact", "certify", "compare")
        ),
        ("audit", {"schedule": Polynomial(0.01, 0.1)}),
        ("plan", {"error": 0.1, "algorithm": "td"}),
        ("stepsize_map", {"algorithm": "td", **SHORT}),
        ("bound", {"algorithm": "greedy-gq", "features": "tabular", **SHORT}),
    ],
)
def test_plot_draws_on_the_given_axes(name, options):
    figure = Figure()
    spare, ax = figure.subplots(1, 2)
    assert getattr(bounds, name)("coin", **options).plot(ax=ax) is figure
    assert ax.has_data()
    assert (spare.has_data(), figure.texts, figure.legends) == (False, [], [])


def test_a_comparison_needs_axes_for_each_panel():
    found = bounds.compare(["coin", "two-state"], alpha_decay=0.5, steps=10)
    axes = Figure().subplots(2)
    found.plot(ax=axes)
    assert [each.get_title() for each in axes] == ["coin", "two-state"]
    with pytest.raises(InputError, match="2 panels"):
        found.plot(ax=axes[0])


def test_check_names_a_bound_that_is_off_the_scale():
    found = bounds.check("random-walk", steps=1000)
    curves = found.plot().axes[0]
    [label] = curves.texts
    assert float(label.get_text().split()[-1]) == pytest.approx(found.bound.bound, rel=0.05)
    assert curves.get_ylim()[1] < 1e3 < found.bound.bound

"""Many runs side by side, with every method's figures for each, as one tidy table."""

from typing import TYPE_CHECKING, Any, Unpack

from bounds.media.document import Document
from bounds.media.figures import Figure, Panels
from bounds.media.outputs import FilePath, require_writable
from bounds.methods.simulation import Sampling
from bounds.options import CompareOptions
from bounds.questions.compare import figure, tables
from bounds.questions.compare.cases import Combinations
from bounds.questions.compare.estimating import series_of
from bounds.questions.compare.series import Curves
from bounds.settings import command
from bounds.study import Study

if TYPE_CHECKING:
    import pandas


class Comparison(Curves):
    """`rows` has a dictionary for each problem, algorithm, choice of the `varied` options, method and step.

    `changes` says what was done to each problem, `credits` whose the bounds are, and `settings` holds the
    keywords with which `compare` gives the same table.
    """

    def document(self) -> Document:
        return tables.document(self)

    def figure(self, ax: Panels = None) -> Figure:
        return figure.panels_of(self, ax)

    def latex(self) -> str:
        """The figures at the last step, as a table for a paper."""
        return tables.latex_table(self)

    def to_csv(self, path: FilePath) -> None:
        """Write the rows as a .csv file. Text that looks like a spreadsheet's formula gets a leading '."""
        require_writable("csv", path, self.files)
        tables.write_csv(self, path)

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a table. It needs pandas.

        Returns
        -------
        pandas.DataFrame
            A missing figure is NaN, and a bound beyond float64 is inf.

        Examples
        --------
        >>> import bounds
        >>> table = bounds.compare("coin", algorithm=["td", "tdc"], steps=100).to_pandas()
        >>> table.query("method == 'exact' and steps == 100").algorithm.tolist()
        ['td', 'tdc']
        """
        import pandas

        return pandas.DataFrame(self.rows).astype({"value": float, "stderr": float})


@command
def compare(problems: Any, **options: Unpack[CompareOptions]) -> Comparison:
    """Run every combination, and give its bound, its certificate, its exact error and its simulation.

    An option that an algorithm does not have, such as `beta` for TD(0), is left out of that algorithm's runs.

    These take a list, or text with commas: `algorithm`, the stepsizes and their decays, `blocks`, `edition`,
    `quantity`, and each of the algorithms' parameters. `schedule` takes a list, or a dict from names to
    schedules.

    Parameters
    ----------
    problems : problem, list of problems, or dict from names to problems
        Each is whatever `algorithms.load` takes.

    Returns
    -------
    Comparison
        Its `rows` are a tidy table. It has `to_pandas`, `to_csv`, `latex` and `plot`.

    Examples
    --------
    >>> found = compare("coin", algorithm="td", alpha=[0.1, 0.01], steps=100)
    >>> [row["alpha"] for row in found.rows if row["method"] == "exact" and row["steps"] == 100]
    [0.1, 0.01]
    """
    sweep = Combinations(problems, options)
    cases, common = list(sweep.cases()), sweep.common
    series, credits = series_of(cases, Sampling(common.runs, common.seed, common.jobs))
    changes: dict[str, list[str]] = {name: [] for name in sweep.bases}
    for labels, study, *_ in cases:
        if isinstance(study, Study):
            known = changes[labels["problem"]]
            known += [each for each in study.model.changes if each not in known]
    files = [study.problem.file for study in sweep.bases.values()]
    return Comparison(
        common.steps, sweep.varied, sweep.settings, changes, credits, series, sweep.shared, files
    )

"""The notebooks run from top to bottom, and are committed with their outputs."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

from tests.effort import LITTLE_TUNING

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
PRELUDE = f"""%reset -f
import gc, unittest.mock
gc.freeze(), gc.set_threshold(100_000)
[unittest.mock.patch(*setting).start() for setting in {LITTLE_TUNING}.items()]
"""


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_course_is_complete():
    assert sorted(int(path.name.partition("-")[0]) for path in NOTEBOOKS) == list(range(1, 12))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all, so that the packages are imported once. ipc keeps it off the network."""
    folder = tmp_path_factory.mktemp("notebooks")
    manager = KernelManager(
        transport="ipc", ip=str(folder / "k"), client_class="jupyter_client.AsyncKernelClient"
    )
    manager.start_kernel(cwd=str(folder))
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.mark.xdist_group("notebooks")
@each_notebook
def test_runs_and_draws(path, kernel):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(PRELUDE))
    client = NotebookClient(notebook, km=kernel, timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))


@each_notebook
def test_reads_well_without_being_run(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))
    assert not [
        each for each in outputs(notebook) if each.output_type == "error" or each.get("name") == "stderr"
    ]
    assert "<details>" in notebook.cells[-1].source, "it ends with exercises whose solutions are folded away"
    assert path.stat().st_size < 400_000

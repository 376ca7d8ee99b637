from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "latents_2d.ipynb"

# What the notebook's text says of its numbers.
CLAIMS = """
def mean(name, measure):
    return np.mean([run[measure] for run in spread[name]])

for name in ("kernel_sir", "kernel_reweighted"):
    assert mean(name, "Repeats, %") < mean("iid", "Repeats, %") / 2
    assert mean(name, "Tail, %") > 3 * mean("iid", "Tail, %")
    assert mean(name, "Router covered, %") < mean("iid", "Router covered, %")
assert mean("elliptical", "Router covered, %") < 10
assert abs(mean("elliptical_angular", "Repeats, %") - mean("iid", "Repeats, %")) < 5
assert 0.015 < accepted[-16:].mean() < 0.03 and fallback.mean() < 0.001
"""


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


def test_the_notebook_runs_and_its_text_holds():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    saved = pictures(notebook)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS))
    NotebookClient(notebook, timeout=120).execute()
    assert pictures(notebook) == saved > 0

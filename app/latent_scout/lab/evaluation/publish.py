"""Write a run of `evaluate --methods all` into the docs: their tables and the headline figure.

python -m latent_scout.lab.evaluation.publish evaluation-results/results.json docs
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import altair as alt

from latent_scout.lab.evaluation.arms import BASELINE, DEMO_DIM, DEMO_TASK, HEADLINE_ARMS
from latent_scout.lab.evaluation.output import coverage_of, save, savings_of, write_savings
from latent_scout.lab.evaluation.tables import Result, rows_of, saving_text, verdicts

START, END = "<!-- results -->\n", "<!-- end of results -->\n"


def headline(results: Sequence[Result]) -> alt.HConcatChart:
    demo = next(result for result in results if result["name"] == f"{DEMO_TASK}_d{DEMO_DIM}")
    budget = demo["methods"]["iid"]["by_k"][-1]["k"]
    curves = coverage_of(demo, HEADLINE_ARMS).properties(
        title=f"Strategies found, of {len(demo['strategies'])}, on {demo['name']}",
        width=360,
        height=340,
    )
    savings = savings_of(results, HEADLINE_ARMS).properties(
        title=f"Every shipped generator, at {budget} decodes a prompt", width=400, height=340
    )
    return alt.hconcat(curves, savings, spacing=36).resolve_scale(color="independent")


def results_markdown(results: Sequence[Result]) -> str:
    budget = results[0]["methods"][BASELINE]["by_k"][-1]["k"]
    sections = [
        f"### `guided`, at {budget} decodes a prompt",
        _table(_guided(result, budget // 4) for result in results),
        f"### Every method's saving, at {budget} decodes a prompt",
        "Bold found most. ≈ cannot be told from `iid`, and ↓ is clearly worse. "
        "[The intervals](images/saving.csv) are in a file.",
        _table(
            {"Method": method} | {result["name"]: _cell(result, method) for result in results}
            for method in results[0]["methods"]
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _guided(result: Result, early_k: int) -> dict[str, str]:
    rows = {row["Method"]: row for row in rows_of(result)}
    own, iid = rows["guided"], rows[BASELINE]
    early = result["methods"]["guided"]["by_k"][early_k - 1]["saving"]
    return {
        "Generator": result["name"],
        "Saving": own["Saving"],
        f"Saving at {early_k}": _short(early),
        "Found": own["Found"],
        "Found by `iid`": iid["Found"],
        "Invalid": own["Invalid"],
        "Invalid by `iid`": iid["Invalid"],
    }


def _cell(result: Result, method: str) -> str:
    rows = {name: own["by_k"][-1] for name, own in result["methods"].items()}
    text, groups = _short(rows[method]["saving"]).rstrip("×"), verdicts(result)
    text += "↓" * (method in groups["Worse"]) + "≈" * (method in groups["No clear difference"])
    best = max(rows, key=lambda name: rows[name]["coverage"]["mean"])
    return f"**{text}**" if method == best else text


def _short(saving: dict[str, Any] | None) -> str:
    return saving_text(saving).split(" (")[0]


def _table(records: Iterable[dict[str, str]]) -> str:
    rows = list(records)
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="later runs replace their methods")
    parser.add_argument("docs", type=Path)
    args = parser.parse_args(argv)
    first, *later = (json.loads(path.read_text()) for path in args.results)
    if any(run["plan"] != first["plan"] for run in later):
        parser.error("the runs must have the same sizes and seed")
    results = first["generators"]
    by_name = {result["name"]: result for result in results}
    for rerun in (result for run in later for result in run["generators"]):
        by_name[rerun["name"]]["methods"] |= rerun["methods"]
    page = args.docs / "evaluation.md"
    before, rest = page.read_text("utf-8").split(START)
    page.write_text(before + START + results_markdown(results) + END + rest.split(END)[1], "utf-8")
    save(headline(results), args.docs / "images" / "saving.png")
    write_savings(args.docs / "images" / "saving.csv", results)


if __name__ == "__main__":
    main()

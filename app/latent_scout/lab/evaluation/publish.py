"""Write a run of `evaluate --methods all` into the docs: their tables and the headline figure.

python -m latent_scout.lab.evaluation.publish evaluation-results/results.json docs
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import altair as alt

from latent_scout.lab.evaluation.arms import DEMO_DIM, DEMO_TASK, HEADLINE_ARMS
from latent_scout.lab.evaluation.output import coverage_of, save, savings_of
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
    budget = results[0]["methods"]["iid"]["by_k"][-1]["k"]
    sections = [
        f"### The saving at {budget} decodes a prompt",
        "Bold is the method that found most. The intervals are in the last section.",
        _savings(results, budget),
        f"### The saving at {budget // 4} decodes a prompt",
        _savings(results, budget // 4),
        f"### Where a method does not beat iid, at {budget} decodes",
        _table(map(_losses, results)),
        f"### Every figure, at {budget} decodes",
        *(
            f"<details><summary>{result['name']}</summary>\n\n{_table(rows_of(result))}\n\n</details>"
            for result in results
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _savings(results: Sequence[Result], k: int) -> str:
    def cell(result: Result, method: str) -> str:
        rows = {name: own["by_k"][k - 1] for name, own in result["methods"].items()}
        text = saving_text(rows[method]["saving"]).split(" (")[0].rstrip("×")
        best = max(rows, key=lambda name: rows[name]["coverage"]["mean"])
        return f"**{text}**" if method == best else text

    return _table(
        {"Method": method} | {result["name"]: cell(result, method) for result in results}
        for method in results[0]["methods"]
    )


def _losses(result: Result) -> dict[str, str]:
    groups = verdicts(result)
    sides = ("Worse", "No clear difference")
    return {"Generator": result["name"]} | {side: ", ".join(groups[side]) for side in sides}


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


if __name__ == "__main__":
    main()

"""Results as files: JSON and figures."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path

import altair as alt

from latent_scout.lab.evaluation.tables import Result
from latent_scout.lab.evaluation.trial import Plan
from latent_scout.views.figures.curves import curves_figure
from latent_scout.views.figures.saving import saving_figure

PIXELS_A_POINT = 2


def write_results(folder: Path, plan: Plan, results: Sequence[Result]) -> None:
    document = {"plan": asdict(plan), "generators": results}
    (folder / "results.json").write_text(json.dumps(document, indent=1) + "\n")
    names = list(results[0]["methods"])
    save(savings_of(results, names), folder / "saving.png")
    for result in results:
        stem = re.sub(r"\W", "_", result["name"])
        save(coverage_of(result, names), folder / f"coverage_{stem}.png")


def save(chart: alt.TopLevelMixin, path: Path) -> None:
    chart.save(path, scale_factor=PIXELS_A_POINT)


def coverage_of(result: Result, names: Collection[str]) -> alt.LayerChart:
    """The long reference stands in for iid. The best method's saving is marked."""
    curves = {
        name: [
            {"k": row["k"], "common": True, **row["coverage"]}
            for row in result["methods"][name]["by_k"]
        ]
        for name in names
    }
    curves["iid"] = result["reference"]
    best = max(
        (result["methods"][name]["by_k"][-1] for name in names),
        key=lambda row: row["coverage"]["mean"],
    )
    return curves_figure(curves, log_k=True, saving=best["saving"]).properties(title=result["name"])


def savings_of(results: Sequence[Result], names: Collection[str]) -> alt.LayerChart:
    rows = [
        {"generator": result["name"], "method": name, **saving}
        for result in results
        for name in names
        if (saving := result["methods"][name]["by_k"][-1]["saving"])
    ]
    return saving_figure(rows, list(names))

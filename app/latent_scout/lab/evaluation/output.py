"""Results as files: JSON, and each figure as PNG, SVG and PDF with its numbers as CSV."""

import csv
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import altair as alt

from latent_scout.lab.evaluation.arms import BASELINE
from latent_scout.lab.evaluation.tables import Result
from latent_scout.lab.evaluation.trial import Plan
from latent_scout.views.figures.curves import curves_figure
from latent_scout.views.figures.saving import saving_figure

PIXELS_A_POINT = 2
_SAVING_COLUMNS = "generator method k coverage baseline_decodes value low high lower_bound"
_COVERAGE_COLUMNS = "method k mean low high"


def write_results(folder: Path, plan: Plan, results: Sequence[Result]) -> None:
    document = {"plan": asdict(plan), "generators": results}
    (folder / "results.json").write_text(json.dumps(document, indent=1) + "\n")
    names = list(results[0]["methods"])
    _write_figure(folder / "saving", savings_of(results, names))
    write_savings(folder / "saving.csv", results)
    for result in results:
        curves = _curves(result, names)
        points = [{"method": name, **point} for name in curves for point in curves[name]]
        stem = folder / re.sub(r"\W", "_", f"coverage_{result['name']}")
        _write_figure(stem, coverage_of(result, names))
        _write_csv(stem.with_suffix(".csv"), points, _COVERAGE_COLUMNS)


def write_savings(path: Path, results: Sequence[Result]) -> None:
    _write_csv(path, _savings(results, results[0]["methods"]), _SAVING_COLUMNS)


def save(chart: alt.TopLevelMixin, path: Path) -> None:
    chart.save(path, scale_factor=PIXELS_A_POINT if path.suffix == ".png" else 1)


def coverage_of(result: Result, names: Collection[str]) -> alt.LayerChart:
    """The best method's saving is marked."""
    best = max(
        (result["methods"][name]["by_k"][-1] for name in names),
        key=lambda row: row["coverage"]["mean"],
    )
    figure = curves_figure(_curves(result, names), log_k=True, saving=best["saving"])
    return figure.properties(title=result["name"])


def savings_of(results: Sequence[Result], names: Collection[str]) -> alt.LayerChart:
    return saving_figure(_savings(results, names), list(names))


def _write_figure(stem: Path, chart: alt.TopLevelMixin) -> None:
    for suffix in (".png", ".svg", ".pdf"):
        save(chart, stem.with_suffix(suffix))


def _write_csv(path: Path, rows: list[dict[str, Any]], columns: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns.split(), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def _curves(result: Result, names: Collection[str]) -> dict[str, list[dict[str, Any]]]:
    """The long reference stands in for iid."""
    curves = {
        name: [
            {"k": row["k"], "common": True, **row["coverage"]}
            for row in result["methods"][name]["by_k"]
        ]
        for name in names
    }
    return curves | {BASELINE: result["reference"]}


def _savings(results: Sequence[Result], names: Collection[str]) -> list[dict[str, Any]]:
    return [
        {"generator": result["name"], "method": name, **saving}
        for result in results
        for name in names
        if (saving := result["methods"][name]["by_k"][-1]["saving"])
    ]

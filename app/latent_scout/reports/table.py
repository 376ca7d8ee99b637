"""A study's sessions as a table: one round of each, searched, sorted and in pages."""

from typing import Any, Literal, NamedTuple

import numpy as np

from latent_scout.log.config import Config
from latent_scout.reports.prompts import excerpt, readable
from latent_scout.reports.rounds import Rounds
from latent_scout.reports.summary import Summary
from latent_scout.reports.survey import share
from latent_scout.store import reads
from latent_scout.store.base import Database

Sort = Literal["oldest", "coverage", "invalid_rate", "pending"]
_PROMPTS_SAMPLED = 16  # from across the study, to find its preambles


class View(NamedTuple):
    round: int | None
    sort: Sort
    descending: bool
    limit: int
    offset: int


def session_table(
    db: Database, summary: Summary, view: View, matches: np.ndarray | None
) -> dict[str, Any]:
    """`matches` has the keys of the sessions that a search found."""
    chosen = summary.of_round(view.round)
    keys = chosen.rows["session"]
    sampled = reads.sessions(db, keys[:: len(keys) // _PROMPTS_SAMPLED or 1].tolist())
    others = [readable(row.prompt, row.prompt_is_json) for row in sampled if row.prompt]
    if matches is not None:
        chosen = chosen.where(np.isin(keys, matches))
    page = chosen.take(_order(chosen.rows, view)[view.offset :][: view.limit])
    sessions = {row.key: row for row in reads.sessions(db, page.rows["session"].tolist())}
    listed = []
    for key, figures in zip(page.rows["session"].tolist(), _figures(summary, page), strict=True):
        row = sessions[key]
        text = readable(row.prompt, row.prompt_is_json)
        shown = None if row.prompt is None else excerpt(text, others)
        about = {"id": row.id, "prompt": row.given_prompt, "excerpt": shown}
        listed.append(about | {"method": Config.from_json(row.config).method} | figures)
    paging = {"total": len(chosen.rows), "limit": view.limit, "offset": view.offset}
    return {"sessions": listed, **paging}


def _order(rows: np.ndarray, view: View) -> np.ndarray:
    """Ties stay oldest first. NaN sorts last either way."""
    labelled = np.where(rows["labelled"], rows["labelled"], np.nan)
    keys = {
        "oldest": [rows["session"]],
        "coverage": [rows["distinct"], rows["fraction"]],  # the last key counts most
        "invalid_rate": [rows["invalid"] / labelled],
        "pending": [rows["pending"]],
    }[view.sort]
    return np.lexsort([-key if view.descending else key for key in keys])


def _figures(summary: Summary, page: Rounds) -> list[dict[str, Any]]:
    listed = []
    labels = np.split(page.finds["label"], page.rows["distinct"].cumsum())
    for row, codes in zip(page.rows, labels, strict=False):
        declared = summary.strategies.values[row["strategies"]]
        found = {summary.labels.values[code] for code in codes}
        counted = "round", "labelled", "invalid", "pending", "failed", "distinct"
        listed.append(
            {name: int(row[name]) for name in counted}
            | {
                "invalid_rate": share(row["invalid"], row["labelled"]),
                "declared": len(declared) or None,
                "missing": [name for name in declared if name not in found] if declared else None,
            }
        )
    return listed

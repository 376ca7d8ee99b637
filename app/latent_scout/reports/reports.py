"""Reports and comparisons. Each is of one moment of the store, and kept until the study changes."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from latent_scout.learning.models import Models
from latent_scout.learning.window import Window, load_window
from latent_scout.memory import sized_cache
from latent_scout.reports.comparing import comparison
from latent_scout.reports.prompts import sessions_with, words_of
from latent_scout.reports.summary import Summary
from latent_scout.reports.survey import survey
from latent_scout.reports.table import View, session_table
from latent_scout.reports.trend import trend
from latent_scout.sampling.guided import FORECASTER, diagnose, label_directions
from latent_scout.store import reads
from latent_scout.store.base import Database
from latent_scout.store.schema import StudyRow

_REPLY_BYTES = 300_000  # of what is kept beside its arrays


class Side(NamedTuple):
    """A study, and which round of its sessions: None is each one's latest that has labels."""

    name: str
    round: int | None = None


class _Kept(NamedTuple):
    version: Hashable
    value: Any
    nbytes: int


class _Insight:
    """What a study's latest labels say about its latent space."""

    def __init__(self, window: Window) -> None:
        self.window, self.nbytes = window, window.nbytes + 1000

    @cached_property
    def diagnosis(self) -> dict[str, Any]:
        return diagnose(self.window.evidence())

    @cached_property
    def directions(self) -> np.ndarray:
        return label_directions(self.window.evidence())


class Reports:
    """For one thread at a time."""

    def __init__(self, models: Models, max_bytes: int) -> None:
        self._models = models
        self._summaries = sized_cache(max_bytes // 2)
        self._insights = sized_cache(max_bytes // 4)
        self._results = sized_cache(max_bytes // 4)

    def report(self, db: Database, side: Side) -> dict[str, Any]:
        study = reads.existing_study(db, side.name, "study")
        return {
            "study": study.name,
            "dim": study.dim,
            "sessions": study.sessions,
            **self._survey(db, study, side.round).value.figures,
            "diagnosis": self._insight(db, study).diagnosis,
            "calibration": self._calibration(study),
        }

    def table(self, db: Database, name: str, view: View, search: str) -> dict[str, Any]:
        study, words = reads.existing_study(db, name, "study"), words_of(search)
        matches, members = None, (study.sessions, study.revision)
        if words:
            matches = self._keep(
                ("search", study.key, words), members, lambda: sessions_with(db, study, words)
            ).value
        return session_table(db, self._summary(db, study), view, matches)

    def trend(self, db: Database, name: str, k: int | None) -> dict[str, Any]:
        summary = self._summary(db, reads.existing_study(db, name, "study"))
        return {"study": name, **trend(summary.rounds, k)}

    def comparison(
        self, db: Database, own: Sequence[Side], other: Sequence[Side], k: int | None
    ) -> dict[str, Any]:
        sides = [
            {
                side.name: self._survey(db, reads.existing_study(db, side.name, field), side.round)
                for side in runs
            }
            for field, runs in (("study", own), ("baseline", other))
        ]

        def make() -> dict[str, Any]:
            study, baseline = ({name: run.value for name, run in side.items()} for side in sides)
            return comparison(study, baseline, k)

        versions = tuple(run.version for side in sides for run in side.values())
        return self._keep((tuple(own), tuple(other), k), versions, make).value

    def directions(self, db: Database, name: str) -> np.ndarray:
        return self._insight(db, reads.existing_study(db, name, "study")).directions

    def _calibration(self, study: StudyRow) -> list[dict[str, float]]:
        model = self._models.due(study, FORECASTER).result().model
        return [] if model is None else FORECASTER.calibration(model)

    def _survey(self, db: Database, study: StudyRow, round: int | None) -> _Kept:
        key, version = ("survey", study.key, round), (study.key, study.changes)
        return self._keep(key, version, lambda: survey(self._summary(db, study), round))

    def _summary(self, db: Database, study: StudyRow) -> Summary:
        summary = self._summaries.get(study.key)
        if summary is None or summary.study.relabels != study.relabels:
            summary = Summary(db, study)
        elif summary.study.changes != study.changes:
            summary.catch_up(db, study)
        self._summaries[study.key] = summary  # it may have a new size
        return summary

    def _insight(self, db: Database, study: StudyRow) -> _Insight:
        kept = self._insights.get(study.key)
        # A few labels more make no difference among thousands, and diagnosing those is slow.
        stop = study.clock - (study.clock % 256 if study.clock > 4096 else 0)
        if not kept or (kept.window.stop, kept.window.revision) != (stop, study.revision):
            window = load_window(db, study, stop, kept.window if kept else None)
            kept = self._insights[study.key] = _Insight(window)
        return kept

    def _keep(self, key: Hashable, version: Hashable, make: Callable[[], Any]) -> _Kept:
        kept = self._results.get(key)
        if kept is None or kept.version != version:
            value = make()
            nbytes = _REPLY_BYTES + getattr(value, "nbytes", 0)
            kept = self._results[key] = _Kept(version, value, nbytes)
        return kept

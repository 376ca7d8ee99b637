"""Each study's fitted models, as a function of what the store holds.

Fit k learns from the study's labels up to clock c[k], and is used once the clock reads c[k + 1].
That leaves time to make it in the background, and gives every replica and restart the same one.
"""

import logging
import sys
import threading
import time
from bisect import bisect_right
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from prometheus_client import Counter

from latent_scout.learning.window import Window, first_window, load_window
from latent_scout.memory import sized_cache
from latent_scout.sampling.base import Learner
from latent_scout.store import Store
from latent_scout.store.schema import StudyEvent, StudyRow

_FITS_KEPT = 2  # the one in use, and the next
_THREADS = 4  # a study keeps about two busy, so another's fit seldom queues behind it
# A fit that the schedule does not call for is followed by a rest of so many times its length.
_REST_AFTER_REVISING, _REST_AFTER_WATCHING = 8, 30
_FORGIVEN_SECONDS = 1  # of rest, so that a few quick fits in a row need none
_FAILURES = Counter("latent_scout_fit_failures", "Fits that raised an error")
log = logging.getLogger(__name__)


class Fit(NamedTuple):
    version: int = 0  # rises with each refit, deletion and relabel; 0 is no model
    model: Any = None
    notes: tuple[str, ...] = ()  # for those who draw with it


_NOTHING_YET: Future[Fit] = Future()
_NOTHING_YET.set_result(Fit())


class _Shelf:
    """What one learner has made of one study."""

    def __init__(self, study: StudyRow, learner: Learner) -> None:
        self.learner = learner
        self.fits: dict[tuple[int, int], Future[Fit]] = {}  # by (k, the study's revision)
        self.window: Window | None = None
        self.rest_until = 0.0
        self.counts = [0]  # c[k]
        self._more_counts = learner.refit_counts(study.inherited)

    def reached(self, clock: int) -> int:
        """The last k with c[k] ≤ clock."""
        while self.counts[-1] <= clock:
            if (count := next(self._more_counts, sys.maxsize)) > self.counts[-1]:
                self.counts.append(count)
        return bisect_right(self.counts, clock) - 1

    def due(self, study: StudyRow) -> int:
        return max(self.reached(study.clock) - 1, 0)

    def finished(self) -> dict[tuple[int, int], Fit]:
        done = {name: fit for name, fit in self.fits.items() if fit.done() and not fit.cancelled()}
        return {name: done[name].result() for name in sorted(done) if not done[name].exception()}

    @property
    def nbytes(self) -> int:
        parts = [self.window, *(fit.model for fit in self.finished().values())]
        return 4000 + sum(getattr(part, "nbytes", 0) for part in parts)


class Models:
    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="fits")
        self._shelves = sized_cache(max_bytes)

    def due(self, study: StudyRow, learner: Learner, labels_to_come: int = 0) -> Future[Fit]:
        """The model that the study's clock calls for."""
        with self._lock:
            shelf = self._shelf(study, learner)
            k, reached = shelf.due(study), shelf.reached(study.clock)
            before = max((name for name in shelf.fits if name[0] == k), default=None)
            # Each deletion calls for a new fit. A stream of them shares one, now and then.
            if before and time.monotonic() < shelf.rest_until:
                fit = shelf.fits[before]
            else:
                fit = self._start(shelf, study, k, rest=_REST_AFTER_REVISING if before else 0)
            # Start on the next one, unless the labels on their way will skip past it.
            is_next = labels_to_come and shelf.reached(study.clock + labels_to_come) <= reached + 1
            if is_next and all(other != reached for other, _ in shelf.fits):
                self._start(shelf, study, reached)
        return fit

    def at_hand(self, study: StudyRow, learner: Learner) -> Fit:
        """The newest model that is ready, and not ahead of its time. It never waits."""
        with self._lock:
            shelf = self._shelf(study, learner)
            k = shelf.due(study)
            ready = [fit for (own, _), fit in shelf.finished().items() if own <= k]
            return ready[-1] if ready else Fit()

    def catch_up(self, study: StudyRow, learner: Learner, is_drawn_from: bool) -> None:
        """Start the fit that is due before a draw waits for it. For `p_new`, there is no hurry."""
        with self._lock:
            shelf = self._shelf(study, learner)
            k = shelf.due(study)
            if any(own == k or not fit.done() for (own, _), fit in shelf.fits.items()):
                return
            if is_drawn_from or time.monotonic() >= shelf.rest_until:
                self._start(shelf, study, k, rest=0 if is_drawn_from else _REST_AFTER_WATCHING)

    def start_from(self, study: StudyRow, learner: Learner, warm: StudyEvent) -> None:
        with self._lock:
            shelf = self._shelf(study, learner)
            shelf.window = shelf.window or first_window(study, warm, {})

    def take_over(self, closed: "Models") -> None:
        """Go on with the fits of another, which had the same store."""
        self._shelves = closed._shelves

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _shelf(self, study: StudyRow, learner: Learner) -> _Shelf:
        if (study.key, learner) not in self._shelves:
            self._shelves[study.key, learner] = _Shelf(study, learner)
        return self._shelves[study.key, learner]

    def _start(self, shelf: _Shelf, study: StudyRow, k: int, rest: float = 0) -> Future[Fit]:
        name = k, study.revision
        if k == 0 and not study.inherited:
            return _NOTHING_YET
        if (fit := shelf.fits.get(name)) is None:
            fit = shelf.fits[name] = self._threads.submit(self._fit, shelf, study, k, rest)
            fit.add_done_callback(lambda _: self._tidy(shelf, study, name))
        return fit

    def _fit(self, shelf: _Shelf, study: StudyRow, k: int, rest: float) -> Fit:
        started = time.monotonic()
        with self._store.snapshot() as db:
            window = load_window(db, study, shelf.counts[k], shelf.window, shelf.learner)
        shelf.window = window
        evidence = window.evidence()
        try:
            model = shelf.learner.fit(evidence) if evidence.labels else None
        except Exception as error:
            log.exception("The model of the study %s could not be fitted", study.name)
            _FAILURES.inc()
            note = f"The study's fit failed, so this was drawn without a model: {error!r:.200}"
            return Fit(notes=(note,))
        if rest:
            since = max(shelf.rest_until, started - _FORGIVEN_SECONDS)
            shelf.rest_until = since + rest * (time.monotonic() - started)
        return Fit(k + study.revision + bool(study.inherited), model)

    def _tidy(self, shelf: _Shelf, study: StudyRow, name: tuple[int, int]) -> None:
        with self._lock:
            finished = shelf.finished()
            if name not in finished:  # the store failed, which the next request may not meet
                shelf.fits.pop(name, None)
            latest = {k: (k, revision) for k, revision in finished}
            for old in finished.keys() - list(latest.values())[-_FITS_KEPT:]:
                del shelf.fits[old]
            self._shelves[study.key, shelf.learner] = shelf  # it has a new size

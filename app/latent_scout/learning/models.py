"""Each study's fitted model, as a function of what the store holds.

Fit k learns from the study's first c[k] labels, and is used once the study has c[k + 1]. That
leaves time to make it in the background, and gives every replica and every restart the same one.
"""

import threading
import time
from bisect import bisect_right
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from latent_scout.learning.window import Window, load_window
from latent_scout.memory import SizedCache
from latent_scout.sampling.guided import fit, refit_counts
from latent_scout.store import Store
from latent_scout.store.schema import StudyRow

_FITS_KEPT = 2  # the one in use, and the next
_REST_FACTOR = 30  # fits that only refresh `p_new` take a thirtieth of a core at most


class Fit(NamedTuple):
    version: int  # rises with each refit, correction and deletion; 0 is no model
    model: Any


NO_FIT = Fit(0, None)


class _Learned(NamedTuple):
    fits: dict[tuple[int, int], Future[Fit]]  # finished ones, by (revision, k)
    nbytes: int


class Models:
    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="fits")
        self._counts: list[int] = []
        self._more_counts = refit_counts()
        self._learned: SizedCache[int, _Learned] = SizedCache(max_bytes // 2)
        self._windows: SizedCache[int, Window] = SizedCache(max_bytes // 2)
        self._running: dict[tuple[int, int, int], Future[Fit]] = {}
        self._rest_until = 0.0
        self._nothing: Future[Fit] = Future()
        self._nothing.set_result(NO_FIT)

    def due(self, study: StudyRow) -> Future[Fit]:
        with self._lock:
            return self._start(study, self._reached(study.labelled) - 1)

    def prepare_next(self, study: StudyRow, expected_labels: int) -> None:
        """Start the fit that is due next, unless the labels on their way will skip past it."""
        with self._lock:
            reached = self._reached(study.labelled)
            if self._reached(study.labelled + expected_labels) <= reached + 1:
                self._start(study, reached)

    def at_hand(self, study: StudyRow) -> Fit:
        """The due model if it is ready, or else the newest one. It never waits."""
        with self._lock:
            k = self._reached(study.labelled) - 1
            fits = self._finished(study)
            if ready := fits.get((study.revision, k)):
                return ready.result()
            if k > 0 and not self._running and (started := time.monotonic()) > self._rest_until:
                self._start(study, k).add_done_callback(lambda _: self._rest(started))
            return fits[max(fits)].result() if fits else NO_FIT

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _reached(self, labelled: int) -> int:
        while not self._counts or self._counts[-1] <= labelled:
            self._counts.append(next(self._more_counts))
        return bisect_right(self._counts, labelled) - 1

    def _finished(self, study: StudyRow) -> dict[tuple[int, int], Future[Fit]]:
        learned = self._learned.get(study.key)
        return learned.fits if learned else {}

    def _start(self, study: StudyRow, k: int) -> Future[Fit]:
        if k <= 0:
            return self._nothing
        name = study.key, study.revision, k
        future = self._finished(study).get(name[1:]) or self._running.get(name)
        if future is None:
            future = self._running[name] = self._threads.submit(self._fit, study, k)
            future.add_done_callback(lambda done: self._keep(study, k, done))
        return future

    def _fit(self, study: StudyRow, k: int) -> Fit:
        with self._lock:
            earlier = self._windows.get(study.key)
        with self._store.snapshot() as db:
            window = load_window(db, study, self._counts[k], earlier)
        with self._lock:
            self._windows[study.key] = window
        return Fit(k + study.revision, fit(window.evidence()) if window.labels else None)

    def _keep(self, study: StudyRow, k: int, future: Future[Fit]) -> None:
        with self._lock:
            del self._running[study.key, study.revision, k]
            if future.cancelled() or future.exception():
                return
            fits = self._finished(study) | {(study.revision, k): future}
            fits = {name: fits[name] for name in sorted(fits)[-_FITS_KEPT:]}
            size = sum(1000 + getattr(f.result().model, "nbytes", 0) for f in fits.values())
            self._learned[study.key] = _Learned(fits, size)

    def _rest(self, started: float) -> None:
        self._rest_until = started + _REST_FACTOR * (time.monotonic() - started)

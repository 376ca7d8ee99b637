"""What a step sees of the store: its sessions, up to date, and its changes so far."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from latent_scout.engine import limits
from latent_scout.engine.cache import SessionCache
from latent_scout.engine.job import Job
from latent_scout.errors import NotFound
from latent_scout.learning.models import Fit, Models
from latent_scout.log import replay
from latent_scout.log.describing import summarise
from latent_scout.log.renames import Renames, relabel_event, renames_of
from latent_scout.log.replay import Kind, Place
from latent_scout.log.round import Ledger, Round
from latent_scout.log.session import Session
from latent_scout.memory import Share
from latent_scout.sampling.base import Learner
from latent_scout.settings import Settings
from latent_scout.store import Stale, reads
from latent_scout.store.base import Database
from latent_scout.store.schema import Event, SessionRow, StudyRow
from latent_scout.store.writes import Changes

_BYTES_A_VALUE = 16  # a float64, and as much again for the copies on its way in and out
_QUICK_VALUES = 2**16


class _WouldKeepOthersWaiting(Exception):
    pass


class Outcome(NamedTuple):
    """A round just after a write. The reply is made from this alone, as is a retry's."""

    row: SessionRow
    round: Any  # a `Round` after a draw or an opening, and otherwise a `Ledger` at least
    detail: Any = None  # what the log does not hold, as a small JSON value

    def summary(self) -> dict[str, Any]:
        """After labelling, whose detail is `p_new`."""
        summary = summarise(self.row, self.round)
        summary["p_new"] = self.detail
        return summary


class Work:
    """Its sessions are of one study, or of none."""

    def __init__(
        self,
        jobs: Sequence[Job],
        read: Callable[[], AbstractContextManager[Database]],
        cache: SessionCache,
        models: Models,
        settings: Settings,
        share: Share | None,  # None in a group, which takes on nothing large
        may_wait: bool = True,  # False while it holds the store's locks
    ) -> None:
        self.read, self.models, self.settings = read, models, settings
        self._share, self._may_wait = share, may_wait
        self._renames: Renames | None = None
        self._fits: dict[Learner, Fit] = {}
        self.issued: Counter[str] = Counter()  # samples, by method
        self.learners: dict[Learner, bool] = {}  # those it labels for, and whether draws use them
        ids = dict.fromkeys(id for job in jobs for id in job.ids)
        with read() as db:
            heads = reads.heads(db, ids)
            name = jobs[0].study or next((head.study for head in heads.values()), None)
            study = None if name is None else reads.study(db, name)
            own = {id: head for id, head in heads.items() if head.study == name}
            if own and name is not None and study is None:
                raise Stale  # it has just been deleted
            relabels = study.relabels if study else 0
            self.sessions = cache.take(db, own, relabels, lambda: renames_of(db, study))
            self.receipts = reads.receipts(db, [job.retry.key for job in jobs if job.retry])
        self.changes = Changes({id: heads.get(id) for id in ids}, study)

    @property
    def study(self) -> StudyRow | None:
        return self.changes.study

    @property
    def renames(self) -> Renames:
        if self._renames is None:
            self._renames = {}
            if self.study and self.study.relabels:
                with self.read() as db:
                    self._renames = renames_of(db, self.study)
        return self._renames

    def rename(self, asked: Renames, renames: Renames) -> None:
        assert self.study
        seq = self.study.relabels + self.changes.growth["relabels"] + 1
        self.changes.study_events.append(relabel_event(self.study.key, seq, asked, renames))
        self.changes.growth.update(relabels=1, revision=1)
        self._renames = renames

    def leave_any_group(self) -> None:
        """Call this before anything slow. In a group it raises, and the job is then run alone."""
        if self._share is None:
            raise _WouldKeepOthersWaiting

    def session(self, id: str) -> Session:
        if id not in self.sessions:
            raise NotFound("There is no such session. Open one with POST /v1/sessions")
        return self.sessions[id]

    def ledger(self, session: Session, number: int | None) -> Ledger:
        """The current round for None. An earlier one is read from the store."""
        if number is None or number == session.current.number:
            return session.current
        if found := self.load(Ledger, [(session.row.key, number, reads.WHOLE_LOG)]):
            return found[session.row.key, number]
        current = session.current.number
        raise NotFound(f"there is no such round; the current one is {current}", "round")

    def round(self, session: Session, number: int | None = None) -> Round:
        """The same with its latents."""
        ledger = self.ledger(session, number)
        if isinstance(ledger, Round):
            return ledger
        [round] = self.with_latents([ledger])
        if ledger is session.current:
            session.current = round
        return round

    def load_latents(self, sessions: Sequence[Session], more_values: int = 0) -> None:
        """Make each one's current round a `Round`, with room for as many numbers more."""
        rounds = self.with_latents([session.current for session in sessions], more_values)
        for session, round in zip(sessions, rounds, strict=True):
            session.current = round

    def with_latents(self, ledgers: Sequence[Ledger], more_values: int = 0) -> list[Round]:
        lacking = [ledger for ledger in ledgers if not isinstance(ledger, Round)]
        if len(ledgers) > 1 or more_values > self.settings.max_request_values:
            limits.check_history(self.settings, sum(each.values for each in ledgers) + more_values)
        values = sum(ledger.values for ledger in lacking) + more_values
        if values > _QUICK_VALUES:
            self.leave_any_group()
        if self._share:
            self._share.grow_to(_BYTES_A_VALUE * values, self._may_wait)
        loaded = self.load(Round, [(r.session_key, r.number, r.seq) for r in lacking])
        if len(loaded) < len({(r.session_key, r.number) for r in lacking}):
            raise Stale
        return [r if isinstance(r, Round) else loaded[r.session_key, r.number] for r in ledgers]

    def load(self, kind: type[Kind], wanted: Iterable[tuple[int, int, int]]) -> dict[Place, Kind]:
        if not (wanted := list(wanted)):
            return {}
        self.leave_any_group()
        renames = self.renames
        with self.read() as db:
            return replay.load(db, kind, wanted, renames)

    def fit(self, learner: Learner | None, labels_to_come: int = 0) -> Fit:
        """The model that the study's clock calls for."""
        if learner is None or self.study is None:
            return Fit()
        if self.changes.is_study_new and self.study.inherited:  # not in the store yet
            self.models.start_from(self.study, learner, self.changes.study_events[0])
        if self._may_wait:
            if not (due := self.models.due(self.study, learner, labels_to_come)).done():
                self.leave_any_group()
            return due.result()
        self.models.catch_up(self.study, learner, is_drawn_from=True)
        return self.fit_at_hand(learner)

    def fit_at_hand(self, learner: Learner) -> Fit:
        if learner not in self._fits:
            self._fits[learner] = self.models.at_hand(self.study, learner) if self.study else Fit()
        return self._fits[learner]

    def start_round(self, event: Event) -> Round:
        self._log(event)
        return Round(event, self.renames)

    def record(self, round: Ledger, event: Event, corrections: int = 0) -> None:
        """Apply an event with the code that replays it, and keep it for the commit."""
        self._log(event, corrections)
        round.apply(event)

    def _log(self, event: Event, corrections: int = 0) -> None:
        changes = self.changes
        changes.events.append(event)
        changes.ticks.append(changes.growth.get("clock", 0))
        if event.fresh or corrections:
            changes.growth["labelled"] += event.fresh
            changes.growth["clock"] += event.fresh + corrections

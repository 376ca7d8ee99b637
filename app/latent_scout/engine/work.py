"""What an operation sees of the store: its sessions, up to date, and the changes so far."""

import time
from collections.abc import Sequence
from typing import Any

from latent_scout.engine.cache import SessionCache
from latent_scout.engine.job import Job, RunAlone, WaitFor
from latent_scout.errors import InvalidInput, NotFound
from latent_scout.learning.models import NO_FIT, Fit, Models
from latent_scout.log import replay
from latent_scout.log.round import Round
from latent_scout.log.session import Session
from latent_scout.settings import Settings
from latent_scout.store import reads
from latent_scout.store.base import Database
from latent_scout.store.schema import Event, StudyRow
from latent_scout.store.writes import Changes, StudyChange

_SHARED_WORK = 5e7  # multiply-adds, a few milliseconds: what a job may make others wait for
_ACTIVITY_SECONDS = 60  # how far a study's `updated` may lag behind its draws


class Work:
    def __init__(
        self,
        db: Database,
        jobs: Sequence[Job],
        cache: SessionCache,
        models: Models,
        limits: Settings,
    ) -> None:
        self.db, self.models, self.limits = db, models, limits
        self.job = jobs[0]
        self.heads = reads.heads(db, frozenset().union(*(job.session_ids for job in jobs)))
        # A cheap upper bound first, since the real figure takes a query.
        most = sum((head.next_id + head.dim + 1) * head.dim for head in self.heads.values())
        if self.job.alone and len(self.heads) > 1 and most > limits.max_request_history:
            places = [(head.key, head.round) for head in self.heads.values()]
            self.check_history(reads.round_values(db, places).total())
        self.sessions, self._slow = cache.take(db, self.heads, quick=not self.job.alone)
        self.receipts = reads.receipts(db, [job.retry_key for job in jobs if job.retry_key])
        self.studies: dict[str, StudyRow | None] = {}
        self.changes = Changes()
        self.has_mutated = False  # by the current job; an error after that spoils the whole batch

    def run(self, job: Job) -> Any:
        self.job, self.has_mutated = job, False
        if not self._slow.isdisjoint(job.session_ids):
            raise RunAlone
        return job.operation(self)

    def session(self, session_id: str) -> Session:
        if session_id not in self.sessions:
            raise NotFound("There is no such session. Open one with POST /v1/sessions")
        return self.sessions[session_id]

    def study(self, name: str | None) -> StudyRow | None:
        if name is None:
            return None
        if name not in self.studies:
            self.studies[name] = reads.study(self.db, name)
        return self.studies[name]

    def round(self, session: Session, number: int | None) -> Round:
        """The current round for None. An earlier one is read from the store."""
        if number is None or number == session.current.number:
            return session.current
        self.need_to_be_alone()
        place = session.row.key, number
        if found := replay.load_whole(self.db, Round, [place]):
            return found[place]
        raise NotFound(
            f"there is no such round; the current one is {session.current.number}", "round"
        )

    def due_fit(self, study_name: str | None) -> Fit:
        """The model that a study's label count calls for."""
        study = self.study(study_name)
        if study is None:
            return NO_FIT
        # A job that has waited once goes on with that model, however far the study has moved.
        fit = self.job.awaited.get(study.key) or self.models.due(study)
        if not fit.done():
            raise WaitFor(study.key, fit)
        self.job.awaited[study.key] = fit
        return fit.result()

    def need_to_be_alone(self) -> None:
        if not self.job.alone:
            raise RunAlone

    def charge(self, multiply_adds: float) -> None:
        """Announce arithmetic before doing it."""
        if multiply_adds > self.limits.max_request_work:
            raise InvalidInput(
                f"This request would take about {multiply_adds:.0e} operations, and the limit is "
                f"{self.limits.max_request_work:.0e}. Ask for fewer samples, prompts or candidates"
            )
        if multiply_adds > _SHARED_WORK:
            self.need_to_be_alone()

    def check_history(self, values: int) -> None:
        """A request holds the current rounds of all its sessions in memory at once."""
        if values > (limit := self.limits.max_request_history):
            raise InvalidInput(
                f"their rounds hold {values} numbers in routers and latents, and one request is "
                f"limited to {limit}. Send fewer prompts at once",
                "prompts",
            )

    def change_study(self, study: StudyRow) -> StudyChange:
        self.has_mutated = True
        if study.key not in self.changes.study_changes:
            self.changes.study_changes[study.key] = StudyChange()
        return self.changes.study_changes[study.key]

    def record(self, session: Session, event: Event) -> None:
        self.has_mutated = True
        if study := self.study(session.row.study):
            if event.fresh:
                change = self.change_study(study)
                event = event._replace(study=study.key, position=change.labelled)
                change.labelled += event.fresh
            elif time.time() - study.updated > _ACTIVITY_SECONDS:
                self.change_study(study)
        self.changes.events.append(event)

"""Open a session, move its router, delete it."""

import time

from latent_scout.engine.work import Work
from latent_scout.errors import Conflict, InvalidInput, NotFound
from latent_scout.log.config import Config, Stated
from latent_scout.log.round import Round
from latent_scout.log.session import Outcome, Session
from latent_scout.sampling.router import Router
from latent_scout.sampling.router_forms import RouterForm
from latent_scout.store.schema import SessionRow, StudyRow
from latent_scout.store.writes import new_key

NotedRouter = tuple[Router, list[str]]


def admit(work: Work, form: RouterForm) -> None:
    """Refuse routers past the limits, before any arithmetic on them."""
    limits = work.limits
    if form.dim > limits.max_dim:
        raise InvalidInput(f"has {form.dim} dimensions, and the limit is {limits.max_dim}", "mu")
    if form.is_dense and form.dim > limits.max_dense_dim:
        raise InvalidInput(
            f"a full matrix is limited to {limits.max_dense_dim} dimensions. Send std or logvar",
            form.form,
        )
    work.charge(form.work)


def open_session(
    work: Work, id: str, study: str | None, prompt: str | None, form: RouterForm, stated: Stated
) -> Outcome:
    """The outcome's detail says whether the session is new."""
    admit(work, form)
    router = form.build(0)
    session = work.sessions.get(id)
    if session is None:
        session = create(work, id, study, prompt, router, Config.of(stated))
        return Outcome(session, session.current, True)
    session.config.check_agrees(stated)
    if not form.agrees(router[0], session.current.router):
        raise Conflict(
            "This prompt's session has a different router. "
            "Start its next round with PUT /v1/sessions/{id}/router, or use another study"
        )
    return Outcome(session, session.current, False)


def create(
    work: Work,
    id: str,
    study: str | None,
    prompt: str | None,
    router: NotedRouter,
    config: Config,
    round_number: int = 0,
) -> Session:
    dim, now = router[0].dim, time.time()
    if study is not None:
        work.change_study(_join_study(work, study, dim, now)).sessions += 1
    row = SessionRow(new_key(), id, study, dim, now, config.json, prompt)
    first, event = Round.start(row.key, round_number, 0, *router)
    session = work.sessions[id] = Session(row, first)
    work.changes.sessions.append(row)
    work.record(session, event)
    return session


def start_round(work: Work, session: Session, router: NotedRouter, number: int) -> None:
    if router[0].dim != session.row.dim:
        raise InvalidInput(
            f"has {router[0].dim} dimensions, and the session has {session.row.dim}", "mu"
        )
    session.current, event = Round.start(session.row.key, number, session.current.next_id, *router)
    work.record(session, event)


def replace_router(work: Work, id: str, form: RouterForm, number: int | None) -> Outcome:
    session = work.session(id)
    current = session.current.number
    if number is not None and number <= current:
        raise Conflict(f"must be later than the current round, {current}", "round")
    admit(work, form)
    start_round(work, session, form.build(0), current + 1 if number is None else number)
    return Outcome(session, session.current)


def delete_session(work: Work, id: str) -> None:
    work.need_to_be_alone()
    row, current = (session := work.session(id)).row, session.current
    del work.sessions[id]
    work.changes.deleted_sessions.append(row.key)
    if study := work.study(row.study):
        change = work.change_study(study)
        change.sessions -= 1
        if current.tally.labels or current.first_id:  # it may have taught the study something
            change.revision += 1


def delete_study(work: Work, name: str) -> None:
    work.need_to_be_alone()
    study = work.study(name)
    if study is None:
        raise NotFound("There is no such study. GET /v1/studies lists them")
    work.changes.deleted_studies.append(study)


def _join_study(work: Work, name: str, dim: int, now: float) -> StudyRow:
    study = work.study(name)
    if study is None:
        study = work.studies[name] = StudyRow(new_key(), name, dim, 0, 0, 0, now, now)
        work.changes.studies.append(study)
    if study.dim != dim:
        raise Conflict(
            f"has {dim} dimensions, and this study's latents have {study.dim}. Use another study",
            "mu",
        )
    return study

"""Open sessions, and start their next rounds."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from latent_scout.engine import limits
from latent_scout.engine.steps import studies
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import Conflict, InvalidInput, ScoutError
from latent_scout.log import events
from latent_scout.log.config import Config, Stated
from latent_scout.log.session import Prompt, Session
from latent_scout.sampling.router import Router
from latent_scout.sampling.router_forms import RouterForm
from latent_scout.store.schema import SessionRow
from latent_scout.store.writes import new_key

NotedRouter = tuple[Router, list[str]]
_WARM_START = "To resume from an earlier checkpoint, use a new study, with this one as warm_from"


@dataclass(frozen=True)
class Opening:
    """What a request says of its sessions, a row for each. A prompt may have several rows."""

    study: str | None
    ids: Sequence[str]
    prompts: Sequence[Prompt | None]
    form: RouterForm | None
    stated: Stated
    round: int | None = None
    warm_from: str | None = None

    @cached_property
    def new_config(self) -> Config:
        return Config.of(self.stated)


def open_one(work: Work, opening: Opening) -> list[Outcome]:
    """The outcome's detail says whether the session is new."""
    [id], [prompt], form = opening.ids, opening.prompts, opening.form
    assert form is not None
    _admit(work, opening, form)
    router, session = form.build(0), work.sessions.get(id)
    if session is None:
        session = create(work, id, prompt, router, opening.new_config, 0)
        return [Outcome(session.row, session.current, True)]
    session.config.check_agrees(opening.stated, work.renames)
    if not form.agrees(router[0], work.round(session).router):
        raise Conflict(
            "This prompt's session has a different router. "
            "Start its next round with PUT /v1/sessions/{id}/router, or use another study"
        )
    return [Outcome(session.row, session.current, False)]


def open_many(work: Work, opening: Opening, samples_to_come: int = 0) -> list[Session]:
    """Each row's session, in the round that was asked for."""
    form, number = opening.form, opening.round
    _admit(work, opening, form)
    dim = work.study.dim if work.study else 1
    limits.check_samples(work.settings, samples_to_come, dim)
    # A session that moves on to a new router has no more use for its latents.
    staying = [s for s in work.sessions.values() if not form or number in (None, s.current.number)]
    new_routers = (len(set(opening.ids)) - len(staying)) * form.values if form else 0
    work.load_latents(staying, more_values=new_routers + samples_to_come * dim)
    first_rows: dict[str, int] = {}
    done: list[Session] = []
    with naming_the_prompt(done):
        for row, id in enumerate(opening.ids):
            first = first_rows.setdefault(id, row)
            if first == row:
                _open_row(work, opening, row)
            elif form and not form.are_equal(row, first):
                _check_repeat(form, row, first)
            done.append(work.sessions[id])
    return done


def replace_router(work: Work, id: str, form: RouterForm, number: int | None) -> list[Outcome]:
    session = work.session(id)
    current = session.current.number
    if number is not None and number <= current:
        raise Conflict(f"must be later than the current round, {current}. {_WARM_START}", "round")
    limits.check_routers(work.settings, form)
    start_round(work, session, form.build(0), current + 1 if number is None else number)
    return [Outcome(session.row, session.current)]


def create(
    work: Work, id: str, prompt: Prompt | None, router: NotedRouter, config: Config, number: int
) -> Session:
    """In the work's study, which the caller has joined."""
    study, (text, is_json) = work.study, prompt or (None, False)
    name, relabels = (study.name, study.relabels) if study else (None, 0)
    row = SessionRow(new_key(), id, name, router[0].dim, time.time(), config.json, text, +is_json)
    first = work.start_round(events.router(row.key, number, 0, *router))
    session = work.sessions[id] = Session(row, first, relabels)
    work.changes.sessions.append(row)
    work.changes.growth["sessions"] += 1
    return session


def start_round(work: Work, session: Session, router: NotedRouter, number: int) -> None:
    row, first_id = session.row, session.current.next_id
    if router[0].dim != row.dim:
        raise InvalidInput(f"has {router[0].dim} dimensions, and the session has {row.dim}", "mu")
    session.current = work.start_round(events.router(row.key, number, first_id, *router))


@contextmanager
def naming_the_prompt(done: Sequence[object]) -> Iterator[None]:
    """Say which prompt an error is about: the first that is not done."""
    try:
        yield
    except ScoutError as error:
        raise type(error)(f"{error.message} (at prompts[{len(done)}])", error.field) from None


def _admit(work: Work, opening: Opening, form: RouterForm | None) -> None:
    if form:
        limits.check_routers(work.settings, form)
    if opening.study is None and opening.warm_from is not None:
        raise InvalidInput("needs a study to start", "warm_from")
    if opening.study is not None and (sized := form or work.study):
        studies.join(work, opening.study, sized.dim, opening.warm_from)


def _open_row(work: Work, opening: Opening, row: int) -> None:
    form, number, session = opening.form, opening.round, work.sessions.get(opening.ids[row])
    router = form.build(row) if form else None
    if session is None:
        if router is None:
            raise InvalidInput("a new prompt needs mu, and one of L, cov, std or logvar", "mu")
        create(
            work, opening.ids[row], opening.prompts[row], router, opening.new_config, number or 0
        )
        return
    # For a known prompt, the method and its parameters are those of this draw alone.
    lasting = Stated(seed=opening.stated.seed, strategies=opening.stated.strategies)
    session.config.check_agrees(lasting, work.renames)
    current = session.current
    if number is not None and number < current.number:
        problem = f"is earlier than the session's current round, {current.number}"
        raise Conflict(f"{problem}. {_WARM_START}", "round")
    if number is not None and number > current.number:
        start_round(work, session, router or (work.round(session).router, current.notes), number)
    elif form and router and not form.agrees(router[0], work.round(session).router):
        raise Conflict(
            f"the router differs from that of the current round, {current.number}. "
            "Send a later round with it, such as your training step",
            "round",
        )


def _check_repeat(form: RouterForm, row: int, first: int) -> None:
    if not form.agrees(form.build(row)[0], form.build(first)[0]):
        raise InvalidInput(
            f"repeats prompts[{first}] with another router. The rows of one prompt must agree on "
            "it: turn dropout off in the router, or compute it once for each prompt",
            "prompts",
        )

"""A training step: draw for many prompts of a study, or label them, all or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from latent_scout.engine import drawing, labelling, opening
from latent_scout.engine.opening import NotedRouter
from latent_scout.engine.work import Work
from latent_scout.errors import Conflict, InvalidInput, NotFound, ScoutError
from latent_scout.log.config import Config, Stated
from latent_scout.log.session import Outcome, Session
from latent_scout.sampling.methods import DEFAULT_METHOD, METHODS
from latent_scout.sampling.router import Router
from latent_scout.sampling.router_forms import RouterForm


def draw(
    work: Work,
    study: str,
    prompts: dict[str, str],
    form: RouterForm | None,
    round_number: int | None,
    stated: Stated,
    options: drawing.DrawOptions,
) -> list[Outcome]:
    """`prompts` maps session ids to prompts, in the order of the routers."""
    if form is not None:
        opening.admit(work, form)
        drawing.check_request_size(work, options.n * len(prompts), form.dim)
    _wait_for_model(work, study, prompts, options.method)
    new_config = cache(lambda: Config.of(stated))
    # For known prompts, the method and its parameters are this draw's alone.
    lasting = Stated(seed=stated.seed, strategies=stated.strategies)
    sessions: list[Session] = []
    with _naming_the_prompt(sessions):
        for row, (id, prompt) in enumerate(prompts.items()):
            router, session = form.build(row) if form else None, work.sessions.get(id)
            if session is not None:
                session.config.check_agrees(lasting)
                if not _enter_round(work, session, router, round_number) and form and router:
                    _check_unmoved(form, router[0], session)
            elif router is None:
                raise InvalidInput("a new prompt needs mu, and one of L, cov, std or logvar", "mu")
            else:
                first = round_number or 0
                session = opening.create(work, id, study, prompt, router, new_config(), first)
            sessions.append(session)
    return drawing.draw(work, sessions, options)


def label(
    work: Work, ids: Sequence[str], verdicts: Sequence[labelling.Verdicts], overwrite: bool
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    with _naming_the_prompt(outcomes):
        for id, own in zip(ids, verdicts, strict=True):
            if id not in work.sessions:
                raise NotFound("this study has no session for it. Draw for it first", "prompts")
            outcomes.append(labelling.label(work, work.sessions[id], own, overwrite))
    return outcomes


def _wait_for_model(work: Work, study: str, prompts: dict[str, str], method: str | None) -> None:
    """Drawing would wait too, but only after changes that it must then throw away."""
    known = (work.sessions.get(id) for id in prompts)
    names = {method} if method else {s.config.method.name if s else DEFAULT_METHOD for s in known}
    if any(METHODS[name].learner for name in names):
        work.due_fit(study)


def _enter_round(
    work: Work, session: Session, router: NotedRouter | None, number: int | None
) -> bool:
    """Whether that started a new round."""
    current = session.current
    if number is None or number == current.number:
        return False
    if number < current.number:
        raise Conflict(f"is earlier than the session's current round, {current.number}", "round")
    opening.start_round(work, session, router or (current.router, current.notes), number)
    return True


def _check_unmoved(form: RouterForm, router: Router, session: Session) -> None:
    if not form.agrees(router, session.current.router):
        raise Conflict(
            f"the router differs from that of the current round, {session.current.number}. "
            "Send a later round with it, such as your training step",
            "round",
        )


@contextmanager
def _naming_the_prompt(done: Sequence[object]) -> Iterator[None]:
    """Say which prompt an error is about: the first that is not done."""
    try:
        yield
    except ScoutError as error:
        raise type(error)(f"{error.message} (at prompts[{len(done)}])", error.field) from None

"""Every arm on one generator, repeated with matched prompts and seeds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from latent_scout.errors import InvalidInput
from latent_scout.lab.evaluation.arms import Arm
from latent_scout.lab.evaluation.reference import reference_curve
from latent_scout.lab.evaluation.sources import ReplaySource, ServiceSource
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.summary import summarise
from latent_scout.lab.evaluation.trial import Advance, Plan, Trial, run_trial
from latent_scout_client import InvalidRequestError, Study

_METHODS, _REFERENCE = "methods", "long iid run"  # the stages of a run


def count_decodes(subject: Subject, arms: Sequence[Arm], plan: Plan) -> dict[str, int]:
    groups = [prompts for _, prompts in plan.repeats_of(subject.prompts)]
    return {
        _METHODS: len(arms) * plan.budget * sum(map(len, groups)),
        _REFERENCE: plan.reference * len(set().union(*groups)),
    }


def check_arms(study: Study, subject: Subject, arms: Sequence[Arm]) -> None:
    """One draw with each, so that a wrong parameter shows before any decode is paid for."""
    for arm in arms:
        if arm.params:
            try:
                ServiceSource(study, subject, arm, 0).draw(subject.prompts[:1], 0, 1)
            except InvalidRequestError as error:
                raise InvalidInput(f"{arm.name}: {error}", "--methods") from None
            study.delete()


def evaluate(
    study: Study,
    subject: Subject,
    arms: Sequence[Arm],
    plan: Plan,
    advance: Callable[[str, int], None],
) -> dict[str, Any]:
    """`study` must be empty, and is deleted after each trial.

    `advance` is told of the decodes of each stage of `count_decodes`.
    """
    in_trials, in_reference = partial(advance, _METHODS), partial(advance, _REFERENCE)
    repeats = plan.repeats_of(subject.prompts)
    trials = {
        arm.name: [_trial(study, subject, arm, *repeat, plan, in_trials) for repeat in repeats]
        for arm in arms
    }
    used = dict.fromkeys(prompt for _, prompts in repeats for prompt in prompts)
    reference = {prompt: reference_curve(subject, prompt, plan, in_reference) for prompt in used}
    return {
        "name": subject.name,
        "dim": subject.dim,
        "strategies": subject.strategies,
        "prompts": len(repeats[0][1]),
        **summarise(trials, reference),
    }


def _trial(
    study: Study,
    subject: Subject,
    arm: Arm,
    seed: int,
    prompts: list[str],
    plan: Plan,
    advance: Advance,
) -> Trial:
    if arm.method is None:
        return run_trial(subject, ReplaySource(subject, seed), prompts, plan, seed, advance)
    trial = run_trial(
        subject, ServiceSource(study, subject, arm, seed), prompts, plan, seed, advance
    )
    study.delete()  # so that the next one starts cold
    return trial

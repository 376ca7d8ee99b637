"""Make a study, relabel it, and delete it or one of its sessions."""

import time

from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import Conflict, InvalidInput
from latent_scout.learning.window import load_window, warm_event
from latent_scout.log.renames import Renames, combined, renames_of
from latent_scout.store import reads
from latent_scout.store.schema import StudyRow
from latent_scout.store.writes import new_key


def join(work: Work, name: str, dim: int, warm_from: str | None = None) -> None:
    """Check that a session can be in the study, which is made if it is new."""
    study = work.study or _create(work, name, dim, warm_from)
    if study.dim != dim:
        raise Conflict(
            f"has {dim} dimensions, and this study's latents have {study.dim}. Use another study",
            "mu",
        )
    if warm_from not in (None, study.warm_from):
        origin = f"from {study.warm_from}" if study.warm_from else "cold"
        raise Conflict(
            f"counts only when a study is made, and this one started {origin}. "
            "Leave it out, or use a new study",
            "warm_from",
        )


def relabel(work: Work, name: str, asked: Renames) -> list[Outcome]:
    _existing(work, name)
    if (renames := combined(work.renames, asked)) != work.renames:
        work.rename(asked, renames)
    return []


def delete_study(work: Work, name: str) -> list[Outcome]:
    work.changes.deleted_study, work.changes.study = _existing(work, name), None
    return []


def delete_session(work: Work, id: str) -> list[Outcome]:
    work.changes.deleted_session = work.session(id).row.key
    work.changes.growth.update(sessions=-1, revision=1)
    del work.sessions[id]
    return []


def _existing(work: Work, name: str) -> StudyRow:
    if work.study is None:
        raise reads.no_study(name)
    return work.study


def _create(work: Work, name: str, dim: int, warm_from: str | None) -> StudyRow:
    study = StudyRow(new_key(), name, dim, created=time.time(), warm_from=warm_from)
    renames: Renames = {}
    if warm_from == name:
        raise InvalidInput("must name another study, which exists already", "warm_from")
    if warm_from is not None:
        with work.read() as db:
            source = reads.existing_study(db, warm_from, "warm_from")
            if source.dim != dim:
                raise Conflict(
                    f"{warm_from} has latents of {source.dim} dimensions, and this router has "
                    f"{dim}. Leave it out, to start cold",
                    "warm_from",
                )
            evidence = load_window(db, source, source.clock).evidence()
            renames = renames_of(db, source)
        study = study._replace(inherited=len(evidence.labels))
        work.changes.study_events.append(warm_event(study.key, evidence))
    work.changes.study, work.changes.is_study_new = study, True
    if renames:  # the inherited labels have these names, so the study's own must too
        work.rename(renames, renames)
    return study

"""A study's relabels. Labels stay in the log as they were sent, and are renamed as it is read."""

from collections.abc import Mapping

import orjson

from latent_scout.coverage.tally import Labels
from latent_scout.errors import InvalidInput
from latent_scout.store import reads
from latent_scout.store.base import Database
from latent_scout.store.schema import RELABEL, StudyEvent, StudyRow

Renames = Mapping[str, str]  # no new name is itself renamed
MOST_RENAMES = 10_000


def renamed(labels: Labels, renames: Renames) -> Labels:
    return tuple(sorted({renames.get(name, name) for name in labels})) if renames else labels


def renames_of(db: Database, study: StudyRow | None) -> Renames:
    if study is None or not study.relabels:
        return {}
    return orjson.loads(reads.study_event(db, study.key, study.relabels).data)["renames"]


def relabel_event(study_key: int, seq: int, asked: Renames, renames: Renames) -> StudyEvent:
    data = orjson.dumps({"asked": asked, "renames": renames})
    return StudyEvent(study_key, seq, RELABEL, data, None)


def combined(earlier: Renames, asked: Renames) -> Renames:
    """What is in force after both. A label that is renamed to itself has its own name again."""
    steps = {}
    for old, new in asked.items():
        # A name that was merged away stands for what it became, unless this brings it back.
        is_back = new in asked or earlier.get(new) in asked
        steps[old] = new if is_back else earlier.get(new, new)
    merged = {old: steps.get(new, new) for old, new in earlier.items()} | steps
    merged = {old: new for old, new in merged.items() if old != new}
    if passed := merged.keys() & merged.values():
        raise InvalidInput(
            f"gives the name {min(passed)[:64]!r}, and also renames it or the label that it was "
            "merged into. Give each its final name",
            "labels",
        )
    if len(merged) > MOST_RENAMES:
        raise InvalidInput(f"a study is limited to {MOST_RENAMES} renamed labels", "labels")
    return merged

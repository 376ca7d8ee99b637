"""Count what transactions have committed, for /metrics. A repeated request adds nothing."""

from collections import defaultdict

import orjson
from prometheus_client import Counter

from latent_scout.engine.work import Work
from latent_scout.log.round import IMPORTED
from latent_scout.sampling.methods import METHODS
from latent_scout.store.schema import DRAW, LABEL

_SESSIONS = Counter("latent_scout_sessions_opened", "Sessions opened")
_LABELS = Counter("latent_scout_labels", "Samples that got their first label")
_SAMPLES = Counter("latent_scout_samples", "Samples issued", ["method"])
_SAMPLES_OF = {method: _SAMPLES.labels(method) for method in (*METHODS, IMPORTED)}


def count_committed(work: Work) -> None:
    next_ids = {head.key: head.next_id for head in work.heads.values()}
    samples: dict[str, int] = defaultdict(int)
    labels = 0
    for event in work.changes.events:
        if event.kind == LABEL:
            labels += event.fresh
            continue
        if event.kind == DRAW:
            samples[orjson.loads(event.data)["method"]] += event.next_id - next_ids[event.session]
        next_ids[event.session] = event.next_id
    for method, count in samples.items():
        _SAMPLES_OF.get(method, _SAMPLES_OF[IMPORTED]).inc(count)
    if labels:
        _LABELS.inc(labels)
    if work.changes.sessions:
        _SESSIONS.inc(len(work.changes.sessions))

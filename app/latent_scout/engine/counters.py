"""Count what has been committed, for /metrics. A repeated request adds nothing."""

from collections.abc import Mapping

from prometheus_client import Counter

from latent_scout.log.round import IMPORTED
from latent_scout.sampling.methods import METHODS

_SESSIONS = Counter("latent_scout_sessions_opened", "Sessions opened")
_LABELS = Counter("latent_scout_labels", "Samples that got their first label")
_SAMPLES = Counter("latent_scout_samples", "Samples issued", ["method"])
_SAMPLES_OF = {method: _SAMPLES.labels(method) for method in (*METHODS, IMPORTED)}


def count(issued: Mapping[str, int], labels: int, sessions: int) -> None:
    for method, samples in issued.items():
        _SAMPLES_OF.get(method, _SAMPLES_OF[IMPORTED]).inc(samples)
    if labels:
        _LABELS.inc(labels)
    if sessions:
        _SESSIONS.inc(sessions)

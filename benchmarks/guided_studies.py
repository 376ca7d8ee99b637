"""Run a study in this process, with the refits and the lag that the server has."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from latent_scout.sampling import guided
from latent_scout.sampling.base import Context, Evidence, Method
from latent_scout.sampling.history import History
from latent_scout.sampling.stream import Stream


@dataclass
class Study:
    world: object
    method: Method = guided.GUIDED
    seed: int = 0
    learns: bool = True  # False stands for sessions that have no study
    sessions: list = field(default_factory=list)
    forecasts: list = field(default_factory=list)  # p_new, and whether the next draw was new

    def __post_init__(self):
        self._rng = np.random.default_rng(self.seed)
        self._rows, self._refits = [], guided.refit_counts()
        self._due = [0, next(self._refits), next(self._refits)]  # in use, being made, to come
        self._model, self._fitted = None, 0

    def run(self, prompts=64, budget=16, batch=4):
        for _ in range(prompts):
            session = self.open()
            for _ in range(budget // batch):
                self.step(session, batch)
        return self

    def open(self, **options):
        prompt = len(self.sessions)
        router, stream = self.world.router(prompt), Stream(self.seed, str(prompt))
        session = Context(router, stream, History(router.rank), 0, {}, set(), Counter(), **options)
        self.sessions.append(session)
        return session

    def step(self, session, n):
        prompt = next(i for i, other in enumerate(self.sessions) if other is session)
        session.model = self.model()
        chance = guided.p_new(session.model, session.labels, session.counts, None)
        session.history.extend(self.method.draw(session, self.method.params(), n).u)
        u = session.history.u[-n:].copy()
        z = session.router.to_z(u)
        decoded = self.world.decode(prompt, z, self._rng)
        if chance is not None:
            self.forecasts.append((chance, any(y not in session.counts for y in decoded[0])))
        for row, labels in enumerate(decoded):
            session.labels[session.next_id - n + row] = labels
            session.counts.update(labels)
            self._rows.append((z[row], u[row], labels, prompt))

    def model(self):
        while len(self._rows) >= self._due[2]:
            self._due = [*self._due[1:], next(self._refits)]
        if self.learns and self._fitted != self._due[0]:
            self._model, self._fitted = guided.fit(self.evidence(self._due[0])), self._due[0]
        return self._model

    def evidence(self, count=None):
        window = self._rows[:count][-guided.window_size(self.world.dim) :]
        z, u, labels, rounds = zip(*window, strict=True)
        return Evidence(np.array(z, np.float32), np.array(u, np.float32), labels, np.array(rounds))

    def found(self, k):
        """Each session's number of distinct labels among its first k samples."""
        return np.array([len({y for i in range(k) for y in s.labels[i]}) for s in self.sessions])

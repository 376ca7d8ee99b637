"""A trained router-generator for one task, on its held-out prompts."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from latent_scout.errors import InvalidInput
from latent_scout.lab.sequences.network import Network
from latent_scout.lab.sequences.tasks import BY_NAME
from latent_scout.lab.sequences.tasks.base import END, Task, Trace

TASKS = tuple(BY_NAME)
DIMS = (2, 8, 64)
WEIGHTS = Path(__file__).parent / "weights"
BATCH = 256  # rows decoded together: few enough to stay in the CPU's cache
MAX_LATENT = 1e30  # leaves the float32 layers room before they overflow


class SequenceGenerator:
    def __init__(self, task: Task, network: Network) -> None:
        self._task = task
        self._network = network
        self._problems = {task.prompt(problem): problem for problem in task.held_out}
        self._parsers = {prompt: task.parser(p) for prompt, p in self._problems.items()}
        self._embeddings = {prompt: network.read(p) for prompt, p in self._problems.items()}
        self.dim = network.dim
        self.prompts = list(self._problems)
        self.strategies = list(task.strategies)

    def router(self, prompt: str) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviations of the prompt's diagonal Gaussian."""
        return self._network.router(self._embedding(prompt))

    def decode(self, prompt: str, z: ArrayLike, rng: np.random.Generator) -> list[str | None]:
        """The strategy of the trace that each row of z generates, or None if it is invalid."""
        return [self._parsers[prompt].get(trace) for trace in self._generate(prompt, z, rng)]

    def traces(self, prompt: str, z: ArrayLike, rng: np.random.Generator) -> list[str]:
        """As text, the traces that `decode` labels when its `rng` is in the same state."""
        traces = self._generate(prompt, z, rng)
        return [self._task.render(self._problems[prompt], trace) for trace in traces]

    def strategy_of(self, prompt: str, text: str) -> str | None:
        """The label that `decode` gives a trace, from its text."""
        self._embedding(prompt)  # refuses an unknown prompt
        problem, valid = self._problems[prompt], self._parsers[prompt]
        return {self._task.render(problem, trace): valid[trace] for trace in valid}.get(text)

    def _generate(self, prompt: str, z: ArrayLike, rng: np.random.Generator) -> list[Trace]:
        embedding, latents = self._embedding(prompt), self._latents(z)
        traces = []
        for first in range(0, len(latents), BATCH):
            batch = latents[first : first + BATCH]
            # Drawn row by row, so that splitting a batch over several calls changes nothing.
            uniforms = rng.random((len(batch), self._task.max_tokens))
            for row in self._network.sample(embedding, batch, uniforms).tolist():
                traces.append(tuple(row[: row.index(END)] if END in row else row))
        return traces

    def _embedding(self, prompt: str) -> np.ndarray:
        if prompt not in self._embeddings:
            raise InvalidInput(f"use one of `prompts`, such as {self.prompts[0]!r}", "prompt")
        return self._embeddings[prompt]

    def _latents(self, z: ArrayLike) -> np.ndarray:
        latents = np.asarray(z, dtype=np.float64)
        if latents.ndim != 2 or latents.shape[1] != self.dim:
            raise InvalidInput(f"expected shape (n, {self.dim}), got {latents.shape}", "z")
        if not (np.abs(latents) < MAX_LATENT).all():
            raise InvalidInput(f"every value must be finite and within ±{MAX_LATENT:g}", "z")
        return latents.astype(np.float32)


def weights_file(folder: Path, task: str, dim: int) -> Path:
    return folder / f"{task}_d{dim}.npz"


def load(task: str, dim: int, folder: Path = WEIGHTS) -> SequenceGenerator:
    """A shipped generator, or one that the training command wrote to `folder`."""
    if task not in TASKS:
        raise InvalidInput(f"unknown task {task!r}; choose from {', '.join(TASKS)}", "task")
    path = weights_file(folder, task, dim)
    if not path.is_file():
        raise InvalidInput(f"there is no {path}; the shipped sizes are {DIMS}", "dim")
    with np.load(path) as weights:
        return SequenceGenerator(BY_NAME[task], Network(weights))

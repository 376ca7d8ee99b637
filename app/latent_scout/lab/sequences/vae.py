"""The conditional VAE in torch, and its training loop. Strategy names never reach the model."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from latent_scout.lab.sequences.network import features
from latent_scout.lab.sequences.tasks.base import END, Task

WIDTH, PLAN, STATE, EMBEDDING = 128, 192, 96, 48
BATCH = 128
LEARNING_RATE = 6e-3
KL_WEIGHT = 0.3
KL_WARM_UP = 0.3  # the share of the steps over which the KL weight rises from zero
PADDING = -100  # the target that cross_entropy ignores


def two_layers(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())


class VAE(nn.Module):
    def __init__(self, task: Task, dim: int) -> None:
        super().__init__()
        self.vocabulary = task.vocabulary
        self.reader = two_layers(features(task.held_out).shape[1])
        self.router = nn.Linear(WIDTH, 2 * dim)
        self.posterior = nn.Sequential(
            two_layers(WIDTH + task.max_tokens * task.vocabulary), nn.Linear(WIDTH, 2 * dim)
        )
        self.plan_prompt = nn.Linear(WIDTH, PLAN)
        self.plan_z = nn.Linear(dim, PLAN)
        self.state = nn.Linear(PLAN, STATE)
        self.context = nn.Linear(PLAN, EMBEDDING)
        self.embedding = nn.Embedding(task.vocabulary, EMBEDDING)
        self.gru = nn.GRU(EMBEDDING, STATE)
        self.output = nn.Linear(STATE, task.vocabulary)

    def logits(self, prompt: Tensor, z: Tensor, tokens: Tensor) -> Tensor:
        """Each token's logits given the true ones before it: batch × steps × vocabulary."""
        plan = torch.relu(self.plan_prompt(prompt) + self.plan_z(z))
        previous = functional.pad(tokens[:, :-1], (1, 0), value=END)
        inputs = self.embedding(previous.T) + self.context(plan)
        states, _ = self.gru(inputs, torch.tanh(self.state(plan))[None])
        return self.output(states).transpose(0, 1)

    def losses(self, prompt_features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction loss and KL(posterior ‖ router), in nats a trace."""
        prompt, tokens = self.reader(prompt_features), targets.clamp(min=END)
        trace = functional.one_hot(tokens, self.vocabulary).flatten(1)
        posterior = gaussian(self.posterior(torch.cat([prompt, trace], dim=1)))
        kl = torch.distributions.kl_divergence(posterior, gaussian(self.router(prompt))).sum()
        logits = self.logits(prompt, posterior.rsample(), tokens).flatten(0, 1)
        reconstruction = functional.cross_entropy(logits, targets.flatten(), reduction="sum")
        return reconstruction / len(targets), kl / len(targets)

    def export(self) -> dict[str, np.ndarray]:
        """The weights that generation needs, in half precision."""
        return {
            name: weight.half().numpy()
            for name, weight in self.state_dict().items()
            if not name.startswith("posterior")
        }


def gaussian(parameters: Tensor) -> torch.distributions.Normal:
    mu, log_std = parameters.chunk(2, dim=1)
    return torch.distributions.Normal(mu, log_std.exp(), validate_args=False)


def batches(task: Task, steps: int, seed: int) -> Iterable[tuple[Tensor, Tensor]]:
    """Training prompts, each with the trace of a strategy drawn by its share."""
    problems = task.training()
    targets = np.full((len(problems), len(task.strategies), task.max_tokens), PADDING)
    for i, problem in enumerate(problems):
        for j, trace in enumerate(task.parser(problem)):
            targets[i, j, : len(trace) + 1] = (*trace, END)
    inputs, chances = features(problems), task.shares(problems).ravel() / len(problems)
    for picks in np.random.default_rng(seed).choice(len(chances), (steps, BATCH), p=chances):
        rows, strategies = np.divmod(picks, len(task.strategies))
        yield torch.from_numpy(inputs[rows]), torch.from_numpy(targets[rows, strategies])


def fit(task: Task, dim: int, steps: int, seed: int, on_step: Callable[[], None]) -> VAE:
    torch.set_num_threads(1)  # the layers are too small to gain from more
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    model = VAE(task, dim)
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    for step, batch in enumerate(batches(task, steps, seed), start=1):
        done = step / steps
        reconstruction, kl = model.losses(*batch)
        optimiser.zero_grad()
        (reconstruction + KL_WEIGHT * min(1, done / KL_WARM_UP) * kl).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        # A short rise, a plateau, then down to zero over the second half.
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(30 * done, 1, 2 * (1 - done))
        optimiser.step()
        on_step()
    return model

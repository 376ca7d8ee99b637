"""The latent: z picks a strategy, a strength and a style, and these give the steering vectors."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

STYLES = 2
DIM = 3 + STYLES
GENTLE, FIRM = 0.6, 1.1  # gentle steering is more often correct; firm steering is more often obeyed

Code = tuple[int, float, tuple[int, ...]]


@dataclass(frozen=True)
class Latent:
    model: str
    labels: list[str]
    centres: Tensor  # labels × steered layers × width
    styles: Tensor  # labels × STYLES × steered layers × width

    def code(self, z: list[float]) -> Code:
        """The angle of (z0, z1) gives the label, z2's sign the strength, and the rest the style."""
        turn = math.atan2(z[1], z[0]) / math.tau
        label = math.floor(turn * len(self.labels)) % len(self.labels)
        return label, FIRM if z[2] > 0 else GENTLE, tuple(1 if x > 0 else -1 for x in z[3:])

    def steering(self, labels: Tensor, strengths: Tensor, styles: Tensor) -> Tensor:
        """One set of vectors a row."""
        variation = torch.einsum("ns,nslw->nlw", styles.float(), self.styles[labels])
        return strengths[:, None, None] * self.centres[labels] + variation

    def save(self, path: Path) -> None:
        tensors = {"centres": self.centres.half(), "styles": self.styles.half()}
        save_file(tensors, path, {"model": self.model, "labels": json.dumps(self.labels)})

    @classmethod
    def load(cls, path: Path) -> Self:
        with safe_open(path, "pt") as file:
            about, tensors = file.metadata(), map(file.get_tensor, ("centres", "styles"))
            return cls(about["model"], json.loads(about["labels"]), *map(Tensor.float, tensors))

"""A KV cache for a batch whose rows split, and finish at different times."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface


class BatchCache:
    """Allocated once: on a CPU, growing the cache at each token costs more than the model does."""

    def __init__(self, prompts: list[Tensor], rows: int, room: int) -> None:
        """A row for each prompt, whose keys and values are layers × 2 × heads × tokens × width.

        The cache can grow to `rows` rows, and by `room` tokens.
        """
        layers, _, heads, _, width = prompts[0].shape
        lengths = torch.tensor([prompt.shape[3] for prompt in prompts], device=prompts[0].device)
        self._used = int(lengths.max())
        self._padding = self._used - lengths
        self.store = prompts[0].new_zeros(layers, 2, rows, heads, self._used + room, width)
        for row, prompt in enumerate(prompts):
            self.store[:, :, row, :, self._used - prompt.shape[3] : self._used] = prompt

    def advance(self, count: int) -> dict[str, Any]:
        """Make room for `count` tokens a row. Returns the model's arguments for reading them."""
        self._used += count
        slots = torch.arange(self._used, device=self._padding.device)
        new, padding = slots[-count:], self._padding[:, None]
        visible = (slots >= padding)[:, None, None] & (slots <= new[:, None])
        return {"batch_cache": self, "attention_mask": visible, "position_ids": new - padding}

    def extend(self, layer: int, keys: Tensor, values: Tensor) -> Tensor:
        """Add the new tokens' keys and values. Returns those of all tokens."""
        store, count = self.store[layer, :, : len(keys), :, : self._used], keys.shape[2]
        new = torch.stack([keys, values])
        if new.requires_grad:  # a gradient cannot pass through a buffer that is written again
            return torch.cat([store[:, :, :, :-count], new], dim=3)
        store[:, :, :, -count:] = new
        return store

    def branch(self, parents: list[int]) -> list[int]:
        """Replace the rows by a copy of each parent. Returns which copy each row now holds."""
        # To copy little, one child of each parent stays in place, if that place is still in use.
        heirs = {parent: child for child, parent in enumerate(parents) if parent < len(parents)}
        others = iter(sorted(set(range(len(parents))) - set(heirs.values())))
        children = [heirs[row] if row in heirs else next(others) for row in range(len(parents))]
        sources = [parents[child] for child in children]
        moved = [row for row, source in enumerate(sources) if row != source]
        used = self.store[:, :, :, :, : self._used]
        used[:, :, moved] = used[:, :, [sources[row] for row in moved]]
        self._padding = self._padding[sources]
        return children


def _attend(
    layer: Any, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, **options: Any
) -> tuple[Tensor, None]:
    keys, values = options["batch_cache"].extend(layer.layer_idx, keys, values)
    # Query heads that share their keys are read as one longer query, so that no key is copied.
    rows, heads, count, width = query.shape
    group = heads // keys.shape[1]
    query, mask = query.reshape(rows, -1, group * count, width), mask.repeat(1, 1, group, 1)
    mixed = scaled_dot_product_attention(query, keys, values, mask, scale=options["scaling"])
    return mixed.reshape(rows, heads, count, width).transpose(1, 2), None


ATTENTION = "batch_cache"
AttentionInterface.register(ATTENTION, _attend)

"""Large requests are admitted by their memory."""

from contextlib import ExitStack

import pytest

from latent_scout import memory
from latent_scout.errors import Unavailable
from latent_scout.memory import MemoryBudget, Share

MIB = 2**20


def test_a_large_request_waits_for_room_and_a_small_one_does_not(monkeypatch):
    monkeypatch.setattr(memory, "_WAIT_SECONDS", 0.01)
    budget = MemoryBudget(100 * MIB)

    def take(stack, size):
        stack.enter_context(Share(budget)).grow_to(size * MIB, wait=True)

    for sizes in ([60, 40], [500]):  # all was given back, and one request always fits
        with ExitStack() as held:
            for size in [*sizes, 1]:
                take(held, size)
            with pytest.raises(Unavailable, match="hold the memory"):
                take(held, 10)

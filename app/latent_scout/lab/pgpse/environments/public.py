"""Tables read from the real gymnasium and minigrid tasks. Terminal states absorb."""

from typing import Any, NamedTuple

import numpy as np

from latent_scout.errors import InvalidInput
from latent_scout.lab.pgpse.environments.table import Environment, tabulate

TOY_TEXT = ["FrozenLake-v1", "Taxi-v4", "CliffWalking-v1"]
MINIGRID = [
    "MiniGrid-Empty-8x8-v0",
    "MiniGrid-FourRooms-v0",
    "MiniGrid-DoorKey-6x6-v0",
    "MiniGrid-LavaCrossingS9N1-v0",
]
HORIZON = 20
LAYOUT_SEED = 0


def public_task(name: str) -> Environment:
    try:
        import gymnasium
        import minigrid  # noqa: F401 (registers its tasks)
    except ImportError:
        raise InvalidInput("needs the gym extra: pip install '.[gym]'", name) from None
    live = gymnasium.make(name).unwrapped
    live.reset(seed=LAYOUT_SEED)
    return _toy_text(name, live) if name in TOY_TEXT else _minigrid(name, live)


def _toy_text(name: str, live: Any) -> Environment:
    starts = np.flatnonzero(live.initial_state_distrib).tolist()
    chance = [outcome[0] for outcome in live.P[starts[0]][0]]
    terminal: set[int] = set()

    def outcomes(state: int, action: int) -> list[int]:
        if state in terminal:
            return [state] * len(chance)
        listed = live.P[state][action]
        terminal.update(int(reached) for _, reached, _, ended in listed if ended)
        return [int(reached) for _, reached, _, _ in listed]

    def position(state: int) -> tuple[int, int]:
        if hasattr(live, "decode"):
            row, column, *_ = live.decode(state)
            return row, column
        return divmod(state, live.ncol if hasattr(live, "ncol") else live.shape[1])

    return tabulate(name, HORIZON, starts, int(live.action_space.n), chance, outcomes, position)


class Pose(NamedTuple):
    row: int
    column: int
    direction: int
    has_key: bool
    doors: tuple[tuple[bool, bool], ...]  # open, locked


def minigrid_pose(live: Any) -> Pose:
    column, row = map(int, live.agent_pos)
    doors = tuple((door.is_open, door.is_locked) for door in _objects(live, "door"))
    return Pose(row, column, int(live.agent_dir), live.carrying is not None, doors)


def minigrid_actions(live: Any) -> list[int]:
    """The actions that the task has a use for. Without `drop`, a key has two places only."""
    moves = [live.actions.left, live.actions.right, live.actions.forward]
    return moves + ([live.actions.pickup, live.actions.toggle] if _objects(live, "door") else [])


def _minigrid(name: str, live: Any) -> Environment:
    """Put the live task in each state in turn, and let it take each action."""
    actions, doors = minigrid_actions(live), _objects(live, "door")
    keys = [(key, tuple(key.cur_pos)) for key in _objects(live, "key")]
    terminal = set()

    def outcomes(pose: Pose, action: int) -> list[Pose]:
        if pose in terminal:
            return [pose]
        live.agent_pos, live.agent_dir = (pose.column, pose.row), pose.direction
        for key, place in keys:
            live.carrying = key if pose.has_key else None
            live.grid.set(*place, None if pose.has_key else key)
        for door, flags in zip(doors, pose.doors, strict=True):
            door.is_open, door.is_locked = flags
        _, _, ended, _, _ = live.step(actions[action])
        reached = minigrid_pose(live)
        if ended:
            terminal.add(reached)
        return [reached]

    starts = [minigrid_pose(live)]
    return tabulate(name, HORIZON, starts, len(actions), [1.0], outcomes, lambda pose: pose[:2])


def _objects(live: Any, kind: str) -> list[Any]:
    return [thing for thing in live.grid.grid if thing is not None and thing.type == kind]

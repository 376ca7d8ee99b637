import gymnasium
import numpy as np
import pytest

from latent_scout.errors import InvalidInput
from latent_scout.lab.pgpse.environments import load_environment, public
from latent_scout.lab.pgpse.environments.bound import support_bound
from latent_scout.lab.pgpse.environments.grids import grid_world


def outcomes(env, state, action):
    chances = np.bincount(env.successor[:, action, state], env.chance)
    return {env.states[reached]: chance for reached, chance in enumerate(chances) if chance}


@pytest.mark.parametrize(("name", "states"), [("room", 43), ("maze", 43), ("bottleneck", 93)])
def test_map_sizes(name, states):
    assert load_environment(name).size == states


def test_slips_and_blocked_moves():
    env = grid_world("corner", "S.\n.#", 3, slip=0.3)
    right = 2
    assert outcomes(env, 0, right) == pytest.approx({(0, 1): 0.7, (1, 0): 0.1, (0, 0): 0.2})


@pytest.mark.parametrize(("policies", "bound"), [(1, 4), (2, 7), (3, 7)])
def test_support_bound_in_a_corridor(policies, bound):
    assert support_bound(grid_world("corridor", ".....S.....", 3, 0), policies) == bound


@pytest.mark.parametrize(("name", "bound"), [("room", 35), ("bottleneck", 60)])
def test_known_support_bounds(name, bound):
    assert support_bound(load_environment(name), 6) == bound


@pytest.mark.parametrize(
    "data",
    [b"\xef\xbb\xbfS.\r\n#.\r\n", b"\n  S. \n  #.\t\n\n", b"S.\r#.", b"S.#.\n#.#.\n"],
    ids=["windows", "spacing", "carriage returns", "unreachable floor"],
)
def test_map_files_as_people_save_them(tmp_path, data):
    (tmp_path / "map.txt").write_bytes(data)
    assert load_environment(str(tmp_path / "map.txt")).states == [(0, 0), (0, 1), (1, 1)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"..\n..", "0 starts"),
        (b"S.S", "2 starts"),
        (b"S#.", "no floor"),
        (b"\nS.\n.x", "line 3 has 'x'"),
        (b"S..\n..", "line 2 has 2 cells and line 1 has 3"),
        ("S.".encode("utf-16"), "UTF-8"),
        (b"S" + b"." * 10_000, "limit"),
        (b"." * 100_001, "smaller"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_maps_name_the_cause(tmp_path, data, message):
    (tmp_path / "map.txt").write_bytes(data)
    with pytest.raises(InvalidInput, match=f"map.txt: .*{message}"):
        load_environment(str(tmp_path / "map.txt"))


@pytest.mark.parametrize("name", public.TOY_TEXT)
def test_toy_text_tables_match_live_steps(name):
    env, live = load_environment(name), gymnasium.make(name).unwrapped
    starts = {live.reset(seed=seed)[0] for seed in range(50)}
    assert starts <= set(env.states[: env.start_count])
    tries = 1 if len(env.chance) == 1 else 200
    terminal = set()
    for state, label in enumerate(env.states):  # nearest first, so terminals are known in time
        for action in range(env.actions):
            expected = outcomes(env, state, action)
            if label in terminal:
                assert expected == pytest.approx({label: 1})
                continue
            seen = []
            for _ in range(tries):
                live.s = label
                reached, _, ended, _, _ = live.step(action)
                seen.append(reached)
                terminal |= {reached} if ended else set()
            shares = {reached: seen.count(reached) / tries for reached in set(seen)}
            assert shares == pytest.approx(expected, abs=0.15)
    assert terminal


@pytest.mark.parametrize("name", public.MINIGRID)
def test_minigrid_tables_match_live_episodes(name):
    """Walk to states by real steps alone, where the table was made by placing the agent."""
    env, live = load_environment(name), gymnasium.make(name).unwrapped
    table, routes = env.successor[0], {0: []}
    for state in range(env.size):
        for action, reached in enumerate(table[:, state]):
            routes.setdefault(reached, [*routes[state], action])
    absorbing = np.flatnonzero((table == np.arange(env.size)).all(axis=0))
    rng = np.random.default_rng(0)
    for goal in [*absorbing[:2], env.size - 1, *rng.integers(env.size, size=20)]:
        live.reset(seed=public.LAYOUT_SEED)
        actions, state = public.minigrid_actions(live), 0
        for action in [*routes[goal], *rng.integers(env.actions, size=20)]:
            ended = live.step(actions[action])[2]
            state = table[action, state]
            assert public.minigrid_pose(live) == env.states[state]
            assert ended == (state in absorbing)
            if ended:
                break
    assert len(absorbing)

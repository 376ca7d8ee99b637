"""An upper bound on the support that any team could reach."""

import numpy as np

from latent_scout.lab.pgpse.environments.table import Environment

_LARGEST_PROGRAM = 20_000  # variables; more would take longer than training


def support_bound(env: Environment, policies: int) -> int:
    """A linear program that sends one unit of flow a policy through the steps of the rollout.

    It lets the team choose its starts and slips, so it is loose where those are random.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    origins = np.broadcast_to(np.arange(env.size), env.successor.shape)
    source, sink = np.unique([origins.ravel(), env.successor.ravel()], axis=1)
    steps = env.horizon
    if len(source) * steps > _LARGEST_PROGRAM:
        return min(env.size, policies * steps + min(policies, env.start_count))

    # Variables: the flow on each edge at each step, then how far each state counts as covered.
    states = sparse.eye_array(env.size, format="csc")
    leaving, entering = states[:, source], states[:, sink]
    first = sparse.eye_array(1, steps)
    balance = sparse.kron(np.eye(steps - 1, steps, 1), leaving)
    balance -= sparse.kron(np.eye(steps - 1, steps), entering)
    visits = sparse.kron(first, leaving) + sparse.kron(np.ones((1, steps)), entering)
    setting_out = sparse.kron(first, np.ones((1, len(source))))
    limits = np.full((steps, len(source)), float(policies))
    limits[0, source >= env.start_count] = 0
    conserved = sparse.vstack([setting_out, balance])
    best = linprog(
        np.r_[np.zeros(limits.size), -np.ones(env.size)],
        A_ub=sparse.hstack([-visits, states]),
        b_ub=np.zeros(env.size),
        A_eq=sparse.hstack([conserved, sparse.coo_array((conserved.shape[0], env.size))]),
        b_eq=np.r_[policies, np.zeros(balance.shape[0])],
        method="highs-ipm",
        bounds=[(0, limit) for limit in np.r_[limits.ravel(), np.ones(env.size)]],
    )
    return int(-best.fun + 1e-6)

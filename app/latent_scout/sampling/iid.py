"""The baseline: independent draws from the router."""

from latent_scout.sampling.base import RANDOM_WORK, Context, Diagnostics, Method, NoParams


def draw(context: Context, params: NoParams, n: int) -> list[Diagnostics]:
    history = context.history
    history.extend(context.stream.normal(context.next_id, n, history.dim))
    return [{}] * n


IID = Method(
    name="iid",
    summary="Independent draws from the router: the baseline.",
    params=NoParams,
    draw=draw,
    work=lambda params, dim, length: dim * RANDOM_WORK,
    follows_router=True,
)

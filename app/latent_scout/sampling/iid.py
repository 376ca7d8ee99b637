"""The baseline: independent draws from the router."""

from latent_scout.sampling.base import Context, Draws, Method, NoParams


def draw(context: Context, params: NoParams, n: int) -> Draws:
    return Draws(context.stream.normal(context.next_id, n, context.router.rank))


IID = Method(
    name="iid",
    summary="Independent draws from the router: the baseline.",
    draw=draw,
    follows_router=True,
)

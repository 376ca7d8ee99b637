"""Refuse what is past the limits, before any arithmetic on it."""

from latent_scout.errors import InvalidInput, TooMuchAtOnce
from latent_scout.log.round import Ledger
from latent_scout.sampling.router_forms import RouterForm
from latent_scout.settings import Settings


def check_routers(limits: Settings, form: RouterForm) -> None:
    if form.dim > limits.max_dim:
        raise InvalidInput(f"has {form.dim} dimensions, and the limit is {limits.max_dim}", "mu")
    if form.is_dense and form.dim > limits.max_dense_dim:
        raise InvalidInput(
            f"a full matrix is limited to {limits.max_dense_dim} dimensions. Send std or logvar",
            form.form,
        )
    check_work(limits, form.work)


def check_work(limits: Settings, multiply_adds: float) -> None:
    if multiply_adds > limits.max_request_work:
        raise TooMuchAtOnce(
            f"This request would take about {multiply_adds:.0e} operations, and the limit is "
            f"{limits.max_request_work:.0e}. Ask for fewer samples, prompts or candidates"
        )


def check_samples(limits: Settings, samples: int, dim: int, field: str = "n") -> None:
    if samples > (most := min(limits.max_request_samples, limits.max_request_values // dim)):
        raise TooMuchAtOnce(
            f"one request is limited to {most} samples of {dim} dimensions. Split it up", field
        )


def check_history(limits: Settings, values: int) -> None:
    """A draw holds the current rounds of all its sessions in memory at once."""
    if values > limits.max_request_history:
        raise TooMuchAtOnce(
            f"their rounds hold {values} numbers in routers and latents, and one request is "
            f"limited to {limits.max_request_history}. Send fewer prompts at once",
            "prompts",
        )


def check_room(limits: Settings, round: Ledger, n: int, field: str = "n") -> None:
    most = min(limits.max_session_samples, limits.max_round_values // round.factor_shape[0])
    if round.tally.issued + n > most:
        raise InvalidInput(
            f"a round is limited to {most} samples of this size, and this one has "
            f"{round.tally.issued}. Ask for fewer, or start the next round",
            field,
        )

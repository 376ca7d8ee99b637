"""Scores as tables for the terminal."""

from collections.abc import Iterator

from rich.table import Column, Table
from rich.text import Text

from latent_scout.lab.pgpse.scores import Record


def comparison_tables(scores: Record) -> Iterator[Table]:
    title = (
        "{environment}: {states} states, {policies} policies, horizon {horizon}, batch {batch}, "
        "support at most {support_bound}. Gains are in support, over {against}."
    ).format(**scores)
    results = _table(title, "Objective", "AUC", "Support", "95% CI", "Gain", "Wins", "Holm p")
    tuned = ["Rate, shrink, bonus"] if scores["tuned"] else []
    costs = _table(
        "Redundancy, and CPU time for one seed",
        *("Overlap", "Unique", "ms/update", "Cost", "Steps/s", *tuned),
    )
    for name, method in scores["methods"].items():
        support, cost = method["support"], method["cost"]
        gain = support.get("gain")
        results.add_row(
            name,
            f"{method['objective']['mean']:.4f}",
            f"{method['objective_auc']['mean']:.4f}",
            f"{support['mean']:.2f}",
            "{:.1f}–{:.1f}".format(*support["interval"]) if support["interval"] else "",
            *([f"{gain['relative']:+.1%}", *_evidence(gain)] if gain else []),
        )
        costs.add_row(
            name,
            f"{method['overlap']['mean']:.3f}",
            f"{method['unique_fraction']['mean']:.3f}",
            f"{cost['cpu_ms_per_update']:.3f}",
            f"{cost['relative']:+.0%}" if gain else "",
            f"{cost['steps_per_cpu_second'] / 1e6:.3g}M",
            *([", ".join(f"{rate:g}" for rate in method["rates"].values())] if tuned else []),
        )
    yield from (results, costs)


def suite_table(suite: Record) -> Table:
    count = len(suite["environments"])
    title = f"Mean gain over {suite['against']} in {count} environments, batch {suite['batch']}"
    table = _table(title, "Objective", "Wins", "Holm p", "Support", "Wins", "Holm p")
    for name, objective in suite["objective_gain"].items():
        support = suite["relative_support_gain"][name]
        table.add_row(
            name,
            *(f"{objective['mean']:+.4f}", *_evidence(objective)),
            *(f"{support['mean']:+.1%}", *_evidence(support)),
        )
    return table


def _evidence(gain: Record) -> tuple[str, str]:
    return f"{gain['wins']}/{len(gain['by_seed'])}", f"{gain['p_holm']:.4f}"


def _table(title: str, *headers: str) -> Table:
    return Table(
        Column("Method", no_wrap=True),
        *(Column(header, justify="right", overflow="fold") for header in headers),
        title=Text(f"\n{title}", style="bold"),
        title_justify="left",
        box=None,
        header_style="underline",
        padding=(0, 1, 0, 0),
        pad_edge=False,
    )

"""Run `guided` and a long `iid` baseline through the generation server, and print the saving."""

import argparse
import secrets
from typing import Any

import httpx
from server import add_scout_option, connect
from travel import PROMPTS

BUDGET, BATCH = 16, 4


def fill(generator: httpx.Client, budget: int, batch: int, **settings: Any) -> float:
    """Spend the budget on each prompt in turn. Returns the share of invalid decodes."""
    labels = []
    for prompt in PROMPTS:
        for done in range(0, budget, batch):
            ask = {"prompt": prompt, "n": min(batch, budget - done), **settings}
            labels += generator.post("/generate", json=ask).raise_for_status().json()["labels"]
    return labels.count(None) / len(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://127.0.0.1:8001", help="the generation server")
    add_scout_option(parser)
    parser.add_argument("--repeats", type=int, default=4, help="cold starts of guided")
    parser.add_argument("--reference", type=int, default=192, help="iid decodes a prompt")
    parser.add_argument("--baseline", help="the iid study of an earlier run, to use again")
    args = parser.parse_args()
    run = f"travel-{secrets.token_hex(3)}"
    baseline = args.baseline or f"{run}-iid"
    with httpx.Client(base_url=args.url, timeout=600) as generator, connect(args.scout) as scout:
        if not args.baseline:
            invalid = fill(generator, args.reference, 64, study=baseline, method="iid", seed=0)
            print(f"{baseline}: {invalid:.0%} invalid", flush=True)
        for seed in range(1, args.repeats + 1):
            study = f"{run}-guided-{seed}"
            invalid = fill(generator, BUDGET, BATCH, study=study, method="guided", seed=seed)
            query = {"study": study, "baseline": baseline, "k": BUDGET}
            reply = scout.get("/v1/compare", params=query).raise_for_status().json()
            own, iid = (reply["curves"][side][BUDGET - 1]["mean"] for side in ("study", "baseline"))
            print(f"{study}: {invalid:.0%} invalid, {own:.2f} labels a prompt to iid's {iid:.2f}")
            print(f"  {reply['summary']}")
            print(f"  Paired over the prompts, p = {reply['test']['p_value']:.2g}", flush=True)


if __name__ == "__main__":
    main()

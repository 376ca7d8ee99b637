import json
import sys

import numpy as np
import pytest

from latent_scout.cli import main
from latent_scout.lab.pgpse.environments import load_environment
from latent_scout.lab.pgpse.learner import Rates, Run, Setup
from latent_scout.lab.pgpse.methods import METHODS
from latent_scout.lab.pgpse.training import final_window, train

BOTTLENECK = load_environment("bottleneck")


def test_every_method_learns_and_no_two_are_the_same():
    setup = Setup(batch=8, updates=60, tuned=True)
    curves = [train(BOTTLENECK, m, setup, [Run(0, Rates(0.2))]).support for m in METHODS.values()]
    assert all(final_window(curve) > 1.3 * curve[0, :3].mean() for curve in curves)
    assert len({curve.tobytes() for curve in curves}) == len(METHODS)


@pytest.mark.parametrize("name", ["icm", "rnd", "mcc", "marginal-entropy", "difference"])
def test_a_run_does_not_depend_on_its_company(name):
    env, setup = load_environment("maze"), Setup(batch=4, updates=12)
    run = Run(3, Rates(0.3, 0.0, 1.0))
    alone = train(env, METHODS[name], setup, [run])
    together = train(env, METHODS[name], setup, [Run(0), run, Run(5)])
    assert together.objective[1] == pytest.approx(alone.objective[0])
    assert together.overlap[1] == pytest.approx(alone.overlap[0])


def test_credit_beats_equal_weights_and_reversed_credit_loses():
    runs = [Run(seed) for seed in range(3)]
    reverse, triad, mcc = (
        final_window(train(BOTTLENECK, METHODS[name], Setup(updates=100), runs).support)
        for name in ["reversed", "triad", "mcc"]
    )
    assert np.all(reverse < triad) and np.all(triad < mcc)


def test_command_on_a_map_of_your_own(tmp_path, capsys):
    (tmp_path / "[b]hall.txt").write_text("..#..\n..S..\n")
    out = tmp_path / "out"
    options = "--methods difference --tuned --batch 2 --updates 20 --horizon 3 --policies 2"
    main(["pgpse", "--env", str(tmp_path / "[b]hall.txt"), *options.split(), "--out", str(out)])
    assert "[b]hall: 9 states" in capsys.readouterr().out
    (scores,) = json.loads((out / "results.json").read_text())["comparisons"]
    ours, entropy = (scores["methods"][name] for name in ["difference", "entropy"])
    gain = ours["support"]["gain"]
    paired = np.subtract(ours["support"]["by_seed"], entropy["support"]["by_seed"])
    assert gain["by_seed"] == pytest.approx(paired)
    assert gain["relative"] == pytest.approx(paired.mean() / entropy["support"]["mean"])
    assert np.mean(ours["curves"]["support"][-4:]) == pytest.approx(ours["support"]["mean"], 1e-3)
    assert ours["support"]["mean"] <= scores["support_bound"] == 7
    for picture in ["curves", "visits"]:
        assert (out / f"[b]hall-batch2-{picture}.png").read_bytes().startswith(b"\x89PNG")


def test_command_on_a_suite_with_one_seed(capsys):
    options = "--env room Taxi-v4 --methods mcc --seeds 1 --updates 1 --batch 1"
    main(["pgpse", *options.split()])
    assert "Mean gain over entropy in 2 environments" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--env nowhere", "neither a map file nor one of"),
        ("--env Taxi-v4 --slip 0.1", "its own dynamics"),
        ("--env Taxi-v4", r"pip install .\.\[gym\]"),
        ("--tuned --batch 1", "batch of 2 or more"),
        ("--batch 1024 --horizon 200", "keep it to"),
    ],
)
def test_refusals_name_the_fix(options, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(SystemExit, match=message):
        main(["pgpse", *options.split()])

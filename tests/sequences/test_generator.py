from functools import cache

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.special import expit, softmax

from latent_scout.errors import InvalidInput
from latent_scout.lab.sequences import DIMS, TASKS, load, train
from latent_scout.lab.sequences.generator import WEIGHTS, weights_file
from latent_scout.lab.sequences.measure import measure
from latent_scout.lab.sequences.network import Network
from latent_scout.lab.sequences.tasks import BY_NAME

shipped = cache(load)


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("task", TASKS)
def test_shipped_models_are_mostly_valid_skewed_and_steered_by_the_latent(task, dim):
    generator = shipped(task, dim)
    assert generator.dim == dim
    assert len(set(generator.prompts)) == 256
    seen = measure(generator, generator.prompts[:40], 64, default_rng(0))
    assert seen.shares.sum() > 0.8
    assert 0 < seen.shares.min() < 0.025
    assert seen.same_latent > seen.other_latent + 0.4
    (mu, std), (other_mu, _) = map(generator.router, generator.prompts[:2])
    assert mu.shape == std.shape == (dim,)
    assert (std > 0).all()
    assert not np.allclose(mu, other_mu)


def test_traces_are_the_text_of_the_labels_however_the_batch_is_split():
    task, generator = BY_NAME["sum"], shipped("sum", 8)
    problem, prompt = task.held_out[0], generator.prompts[0]
    mu, std = generator.router(prompt)
    z = mu + 2 * std * default_rng(0).standard_normal((300, 8))
    labels = generator.decode(prompt, z, default_rng(1))
    rng = default_rng(1)
    texts = generator.traces(prompt, z[:7], rng) + generator.traces(prompt, z[7:].tolist(), rng)
    named = {task.render(problem, solve(problem)): name for name, solve in task.strategies.items()}
    assert labels == [named.get(text) for text in texts]
    assert labels == [generator.strategy_of(prompt, text) for text in texts]
    assert None in labels
    assert generator.decode(prompt, z[:0], rng) == []


@pytest.mark.parametrize("task", TASKS)
def test_far_latents_give_text_and_invalid_labels(task):
    generator = shipped(task, 64)
    z = 1e29 * default_rng(0).standard_normal((50, 64))
    with np.errstate(over="raise", invalid="raise"):
        assert None in generator.decode(generator.prompts[0], z, default_rng(0))
        assert len(generator.traces(generator.prompts[0], z, default_rng(0))) == 50


def test_the_first_token_is_sampled_from_the_literal_gru():
    with np.load(weights_file(WEIGHTS, "grid", 2)) as file:
        w = {name: array.astype(float) for name, array in file.items()}
    network = Network(w)
    prompt = network.read(BY_NAME["grid"].held_out[0])
    mu, std = network.router(prompt)
    z = mu + std * default_rng(0).standard_normal((500, 2))
    state, context = network.start(prompt, z)
    x = w["embedding.weight"][0] + context
    xr, xz, xn = np.split(x @ w["gru.weight_ih_l0"].T + w["gru.bias_ih_l0"], 3, axis=1)
    hr, hz, hn = np.split(state @ w["gru.weight_hh_l0"].T + w["gru.bias_hh_l0"], 3, axis=1)
    state = (1 - expit(xz + hz)) * np.tanh(xn + expit(xr + hr) * hn) + expit(xz + hz) * state
    chances = softmax(state @ w["output.weight"].T + w["output.bias"], axis=1)
    uniforms = default_rng(1).random((500, 1))
    tokens = network.sample(prompt, z, uniforms)[:, 0]
    assert (tokens == (chances.cumsum(axis=1) > uniforms).argmax(axis=1)).all()
    assert (tokens != chances.argmax(axis=1)).any()


@pytest.mark.parametrize(
    ("z", "message"),
    [([0, 0], r"\(n, 2\), got \(2,\)"), ([[0, 0, 0]], r"got \(1, 3\)"), ([[0, np.nan]], "finite")],
)
def test_bad_latents_are_refused(z, message):
    generator = shipped("sum", 2)
    with pytest.raises(InvalidInput, match=message):
        generator.decode(generator.prompts[0], z, default_rng(0))


def test_unknown_names_are_refused_with_the_choices():
    with pytest.raises(InvalidInput, match="sum, sort, grid"):
        load("chess", 2)
    with pytest.raises(InvalidInput, match="2, 8, 64"):
        load("sum", 3)
    with pytest.raises(InvalidInput, match="such as 'Sum"):
        shipped("sum", 2).router("Sum [1]")


@pytest.mark.parametrize("option", [["--dims", "0"], ["--steps", "0"], ["--seed", "-1"]])
def test_training_refuses_bad_options_before_it_writes(option, tmp_path, capsys):
    with pytest.raises(SystemExit):
        train.main(["--out", str(tmp_path / "new"), *option])
    assert option[0] in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "new").exists()

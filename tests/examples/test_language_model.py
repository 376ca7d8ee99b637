"""The example's decoding and fitting, on a tiny model with random weights."""

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

PROMPTS = [("Add.", "def f():"), ("A much longer request.", "def g(x):")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    from tokenizers import Tokenizer, decoders, models

    path, letters = tmp_path_factory.mktemp("model"), ["\n", *map(chr, range(32, 127)), "<end>"]
    core = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    core.decoder = decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<end>")
    tokenizer.chat_template = "{{ messages[-1].content }}"
    tokenizer.save_pretrained(path)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(letters),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.3,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(path)
    return str(path)


@pytest.fixture
def model(example, folder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # so that it runs in float32
    return example("language_model").LanguageModel(folder)


def test_merged_and_dropped_rows_read_what_a_plain_model_reads(model, folder, monkeypatch, example):
    monkeypatch.setattr(example("language_model"), "TOP_K", 2)
    monkeypatch.setattr(example("language_model"), "is_finished", lambda text: text[-1] in "aeiou")
    plain, prompts = transformers.AutoModelForCausalLM.from_pretrained(folder), PROMPTS * 20
    torch.manual_seed(0)
    answers = model.decode(prompts, temperature=2.0)
    assert len(set(map(len, answers))) > 5
    for prompt, answer in zip(prompts, answers, strict=True):
        tokens = model.tokenizer("".join(prompt)).input_ids
        logits = plain(torch.tensor([tokens + answer])).logits[0, len(tokens) - 1 : -1]
        assert (logits.topk(2).indices == torch.tensor(answer)[:, None]).any(1).all()
    loss = -logits.log_softmax(1)[range(len(answer)), answer].sum()
    unsteered = torch.zeros(1, *model.steering_shape)
    assert model.loss([prompt], unsteered, [answer]).item() == pytest.approx(loss.item(), 1e-3)


def test_each_row_keeps_its_own_steering(model):
    prompts, steering = PROMPTS * 3, torch.randn(6, *model.steering_shape)
    alone = [
        model.decode([prompt], row[None])[0] for prompt, row in zip(prompts, steering, strict=True)
    ]
    assert model.decode(prompts, steering) == alone
    assert alone[0] != alone[2]


def test_a_fitted_latent_steers_towards_each_label(example, model, tmp_path):
    fit, solution = example("fit"), example("solver").Solution
    task = example("problems").Problem(signature="f()", task="Add.", tests=("f()",))
    answers = {"a": [40, 41], "b": [50, 51]}

    class Lessons:
        def solve(self, rows, **decoding):
            return [
                solution("pass", answers[label], {"strategy": label, "program": label})
                for label in "ab" * (len(rows) // 2)
            ]

    solver = Lessons()
    solver.model = model
    torch.manual_seed(0)
    fit.fit(solver, [task], 30).save(tmp_path / "latent")
    latent = example("latent").Latent.load(tmp_path / "latent")
    codes = [latent.code([0, side, 1, 1, 1]) for side in (1, -1)]
    steering = latent.steering(*map(torch.tensor, zip(*codes, strict=True)))
    for own, other in ((0, 1), (1, 0)):
        answer = [answers[latent.labels[own]]]
        losses = [model.loss([task.prompt()], steering[[row]], answer) for row in (own, other)]
        assert losses[0] < losses[1] - 1

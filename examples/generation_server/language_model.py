"""A frozen Hugging Face model, whose layers can be steered: a vector is added to their inputs."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

import torch
from kv_cache import ATTENTION, BatchCache
from problems import is_finished
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer

MAX_TOKENS = 72
BATCH = 512
TOP_K = 50  # as in Hugging Face's `generate`

Prompt = tuple[str, str]


class LanguageModel:
    def __init__(self, name: str) -> None:
        self.name, self.device = name, "cuda" if torch.cuda.is_available() else "cpu"
        # A CPU with no instructions for bfloat16 is faster in float32.
        has_bfloat16 = self.device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModelForCausalLM.from_pretrained(
            name,
            dtype=torch.bfloat16 if has_bfloat16 else torch.float32,
            attn_implementation=ATTENTION,
        )
        self._model = model.to(self.device).eval().requires_grad_(False)
        layers = model.base_model.layers[1::3]
        self.steering_shape = (len(layers), model.config.hidden_size)
        self._steering: Tensor | None = None
        for index, layer in enumerate(layers):
            layer.register_forward_pre_hook(partial(self._steer, index))
        self._read = lru_cache(512)(self._read)

    @torch.no_grad()
    def decode(
        self, prompts: Sequence[Prompt], steering: Tensor | None = None, temperature: float = 0
    ) -> list[list[int]]:
        """The tokens of one answer a prompt. `steering` is rows × steered layers × width."""
        answers = []
        for first in range(0, len(prompts), BATCH):
            rows = slice(first, first + BATCH)
            part = None if steering is None else steering[rows]
            answers += self._decode_batch(prompts[rows], part, temperature)
        return answers

    def text(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def loss(self, prompts: Sequence[Prompt], steering: Tensor, answers: list[list[int]]) -> Tensor:
        """The answers' mean negative log-likelihood, with a gradient for `steering`."""
        rows = [torch.tensor(answer, device=self.device) for answer in answers]
        targets = pad_sequence(rows, batch_first=True, padding_value=-1)
        cache, last = self._start(prompts, len(prompts), targets.shape[1])
        tokens = torch.cat([last[:, None], targets[:, :-1].clamp(min=0)], dim=1)
        hidden, real = self._forward(tokens, cache, steering), targets >= 0
        logits = self._model.lm_head(hidden[real]).float()
        return cross_entropy(logits, targets[real], reduction="sum") / len(answers)

    def _decode_batch(
        self, prompts: Sequence[Prompt], steering: Tensor | None, temperature: float
    ) -> list[list[int]]:
        # Answers that agree so far share one row of the batch.
        together = defaultdict(list)
        for index, prompt in enumerate(prompts):
            together[prompt, steering is None or steering[index].numpy().tobytes()].append(index)
        rows = list(together.values())
        cache, tokens = self._start([prompts[row[0]] for row in rows], len(prompts), MAX_TOKENS)
        answers: list[list[int]] = [[] for _ in prompts]
        while rows:
            part = None if steering is None else steering[[row[0] for row in rows]]
            hidden = self._forward(tokens[:, None], cache, part)[:, 0]
            picks = self._pick(hidden, max(map(len, rows)), temperature)
            branches = defaultdict(list)
            for parent, row in enumerate(rows):
                for index, token in zip(row, picks[parent], strict=False):
                    answers[index].append(token)
                    if not self._has_ended(answers[index]):
                        branches[parent, token].append(index)
            keys = list(branches)
            keys = [keys[child] for child in cache.branch([parent for parent, _ in keys])]
            rows = [branches[key] for key in keys]
            tokens = torch.tensor([token for _, token in keys], device=self.device)
        return answers

    def _pick(self, hidden: Tensor, count: int, temperature: float) -> list[list[int]]:
        """For each row, `count` independent draws of the next token."""
        logits, tokens = self._model.lm_head(hidden).topk(TOP_K if temperature else 1)
        chances = (logits.float() / (temperature or 1)).softmax(1)
        return tokens.gather(1, chances.multinomial(count, replacement=True)).tolist()

    def _has_ended(self, answer: list[int]) -> bool:
        stopped = len(answer) == MAX_TOKENS or answer[-1] == self.tokenizer.eos_token_id
        return stopped or is_finished(self.text(answer))

    def _start(self, prompts: Sequence[Prompt], rows: int, room: int) -> tuple[BatchCache, Tensor]:
        states, last = zip(*map(self._read, prompts), strict=True)
        return BatchCache(list(states), rows, room), torch.tensor(last, device=self.device)

    @torch.no_grad()
    def _read(self, prompt: Prompt) -> tuple[Tensor, int]:
        """A prompt's keys and values, and its last token, which is read later, with steering."""
        request, opening = prompt
        chat = [
            {"role": "system", "content": "You write Python."},
            {"role": "user", "content": request},
        ]
        text = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        *tokens, last = self.tokenizer(text + opening, add_special_tokens=False).input_ids
        config, width = self._model.config, self._model.base_model.layers[0].self_attn.head_dim
        nothing = (config.num_hidden_layers, 2, config.num_key_value_heads, 0, width)
        cache = BatchCache([self._model.lm_head.weight.new_zeros(nothing)], 1, len(tokens))
        self._forward(torch.tensor([tokens], device=self.device), cache, None)
        return cache.store[:, :, 0], last

    def _forward(self, tokens: Tensor, cache: BatchCache, steering: Tensor | None) -> Tensor:
        self._steering = None if steering is None else steering.to(self.device, self._model.dtype)
        arguments = cache.advance(tokens.shape[1])
        return self._model.base_model(tokens, use_cache=False, **arguments).last_hidden_state

    def _steer(self, index: int, _: object, inputs: tuple[Tensor]) -> tuple[Tensor] | None:
        if self._steering is None:
            return None
        # Relative to the input's own size, so that one learning rate suits all layers and models.
        size = inputs[0].detach().square().mean(-1, keepdim=True).sqrt()
        return (inputs[0] + size * self._steering[:, None, index],)

"""A Hugging Face language model that reads z as a few embeddings in front of the prompt."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

DIM = 8
PREFIX_TOKENS = 8
STRENGTH = 2.0  # the prefix's spread, relative to that of real tokens
NEW_TOKENS = 4


class SoftPrefixModel:
    """Nothing here is trained. Put your own router and projection in place of these."""

    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForCausalLM.from_pretrained(name).eval()
        self._embeddings = self._model.get_input_embeddings().weight.detach()
        self._centre = self._embeddings.float().mean(0)
        # Each coordinate of z moves each prefix position towards one arbitrary token.
        seeded = torch.Generator().manual_seed(0)
        tokens = torch.randint(len(self._embeddings), (DIM, PREFIX_TOKENS), generator=seeded)
        self._projection = (self._embeddings[tokens] - self._centre) * STRENGTH / DIM**0.5

    def router(self, prompt: str) -> tuple[list[float], list[float]]:
        """The mean and the standard deviations of z."""
        return [0.0] * DIM, [1.0] * DIM

    @torch.inference_mode()
    def generate(self, prompt: str, z: list[list[float]]) -> list[str]:
        """One text for each z. Decoding is greedy, so z is the only source of variety."""
        prefix = self._centre + torch.einsum("nd,dph->nph", torch.tensor(z), self._projection)
        ids = self._tokenizer(" " + prompt, add_special_tokens=False).input_ids
        start, words = (
            self._embeddings[part].expand(len(z), -1, -1)
            for part in (torch.tensor([self._tokenizer.bos_token_id]), torch.tensor(ids))
        )
        inputs = torch.cat([start, prefix.to(words.dtype), words], dim=1)
        tokens = self._model.generate(
            inputs_embeds=inputs,
            attention_mask=torch.ones(inputs.shape[:2], dtype=torch.long),
            max_new_tokens=NEW_TOKENS,
            do_sample=False,
            pad_token_id=self._tokenizer.eos_token_id,
        )
        return self._tokenizer.batch_decode(tokens, skip_special_tokens=True)

"""The task: finish a sentence about a journey. The strategy is the means of travel."""

import re
from itertools import permutations

CITIES = ["Paris", "London", "Cairo", "Tokyo", "Chicago", "Lima"]
PROMPTS = [f"I went from {start} to {end} by" for start, end in permutations(CITIES, 2)]

_WORDS = {
    "train": "train rail railway railroad metro subway tram",
    "plane": "plane air airplane aeroplane flight flying jet helicopter",
    "ship": "ship sea boat ferry steamer steamship steamboat sailing canoe",
    "car": "car taxi cab driving automobile truck van",
    "bus": "bus coach",
    "bicycle": "bicycle bike cycling motorcycle",
    "animal": "horse horseback camel donkey mule carriage wagon",
    "foot": "foot walking hiking",
}
_MEANS = {word: means for means, words in _WORDS.items() for word in words.split()}


def label_of(text: str) -> str | None:
    """The first means of travel that the text names; None, an invalid decode, if it names none."""
    words = re.findall(r"[a-z]+", text.lower())
    return next((_MEANS[word] for word in words if word in _MEANS), None)

"""The generator under test, behind checks that say what is wrong with it."""

import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from latent_scout.errors import InvalidInput, ScoutError
from latent_scout.log.labels import name_of, normalise
from latent_scout.sampling.base import Labels
from latent_scout.sampling.router import Router
from latent_scout.sampling.router_forms import RouterForm

_NEEDS = "dim, prompts, router(prompt) and decode(prompt, z, rng)"


class Subject:
    """Prompts go by their text here; the generator gets its own objects back."""

    def __init__(self, name: str, generator: Any) -> None:
        self.name = name
        self._generator = generator
        self._routers: dict[str, Router] = {}
        with _blaming(name):
            needed = ("dim", "prompts", "router", "decode")
            if missing := [part for part in needed if not hasattr(generator, part)]:
                raise InvalidInput(f"has no {', '.join(missing)}. A generator needs {_NEEDS}")
            self.dim = _plain(generator.dim)
            if type(self.dim) is not int or self.dim < 1:
                raise InvalidInput("dim must be a positive integer, the length of z")
            prompts = _listed(generator.prompts, "prompts")
            self._prompts = {str(prompt): prompt for prompt in prompts}
            if len(self._prompts) < len(prompts):
                raise InvalidInput("prompts must be distinct, as str() shows them")
            self.prompts = list(self._prompts)
            self.strategies = _strategies(getattr(generator, "strategies", None))

    def router(self, prompt: str) -> Router:
        if prompt not in self._routers:
            with _blaming(f"{self.name}: router({prompt[:40]!r})"):
                self._routers[prompt] = self._checked(self._generator.router(self._prompts[prompt]))
        return self._routers[prompt]

    def decode(self, prompt: str, z: np.ndarray, rng: np.random.Generator) -> list[Labels]:
        with _blaming(f"{self.name}: decode({prompt[:40]!r}, z, rng)"):
            # A copy, because a decoder may scale its input in place.
            reply = self._generator.decode(self._prompts[prompt], z.copy(), rng)
            labels = _listed(reply, "its result")
            if len(labels) != len(z):
                raise InvalidInput(
                    f"must return one label for each of the {len(z)} rows of z; got {len(labels)}"
                )
            return [_labels(label) for label in labels]

    def _checked(self, reply: Any) -> Router:
        try:
            mu, spread = (np.array(_plain(part), dtype=float) for part in reply)
        except (TypeError, ValueError):
            raise InvalidInput(
                "must return two arrays: mu, and L or the standard deviations"
            ) from None
        if mu.shape == (1, self.dim) and spread.shape[:1] == (1,):  # a batch of one
            mu, spread = mu[0], spread[0]
        if mu.shape != (self.dim,):
            raise InvalidInput(f"mu must have shape ({self.dim},) to match dim; got {mu.shape}")
        return RouterForm.of(mu, "std" if spread.ndim < 2 else "L", spread).build(0)[0]


def import_subject(spec: str) -> Subject:
    """`module:object`, from the current folder too. A class or a function is called first."""
    module, _, attribute = spec.rpartition(":")
    module = module.removesuffix(".py")
    if not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise InvalidInput("must be module:object, such as my_model:generator", "--generator")
    sys.path.insert(0, str(Path.cwd()))
    with _blaming(spec):
        try:
            found = import_module(module)
        except ModuleNotFoundError as error:
            raise InvalidInput(f"{error} in {Path.cwd()} or the installed packages") from None
        if not hasattr(found, attribute):
            raise InvalidInput(f"{found.__file__} has no {attribute}")
        generator = getattr(found, attribute)
        if isinstance(generator, type) or (
            callable(generator) and not hasattr(generator, "decode")
        ):
            generator = generator()
    return Subject(spec, generator)


@contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    """Whatever the generator raises becomes one line, with the place in its code."""
    try:
        yield
    except ScoutError as error:
        raise InvalidInput(str(error), culprit) from error
    except Exception as error:
        raise InvalidInput(f"{type(error).__name__}: {error}{_place(error)}", culprit) from error


def _place(error: Exception) -> str:
    """The deepest line that is the user's own, and not a library's."""
    libraries = ("<", __file__, *(sysconfig.get_path(part) for part in ("stdlib", "purelib")))
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(libraries)]
    return f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""


def _plain(value: Any) -> Any:
    """NumPy's and torch's arrays and scalars, as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(values: Any, what: str) -> list[Any]:
    values = _plain(values)
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InvalidInput(f"{what} must be a list, not {type(values).__name__}")
    if not (items := list(values)):
        raise InvalidInput(f"{what} must not be empty")
    return items


def _labels(label: Any) -> Labels:
    label = _plain(label)
    is_several = isinstance(label, list | tuple | set | frozenset)
    try:
        return normalise([_plain(item) for item in label] if is_several else label)
    except ValueError as error:
        raise InvalidInput(f"got {label!r:.40}, but {_in_python(error)}") from None


def _strategies(declared: Any) -> list[str] | None:
    if declared is None:
        return None
    items = _listed(declared, "strategies")
    try:
        return list(dict.fromkeys(name_of(_plain(item)) for item in items))
    except ValueError:
        raise InvalidInput("strategies must be labels: strings or integers") from None


def _in_python(error: ValueError) -> str:
    return str(error).replace("Send null", "Return None").replace("false", "False")

"""Two ways to name a correct solution. Each takes the text of one function."""

import argparse
import ast
import hashlib
from collections.abc import Callable
from pkgutil import resolve_name

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)


def strategy(program: str) -> str:
    """How the function goes through its input: the first of these that its syntax tree has."""
    function = ast.parse(program).body[0]
    nodes = list(ast.walk(function))
    loops = [node for node in nodes if isinstance(node, ast.For)]
    tests = {
        "recursion": function.name in _called(function),
        "while loop": any(isinstance(node, ast.While) for node in nodes),
        "index loop": any(_called(loop.iter) & {"range", "enumerate"} for loop in loops),
        "for loop": bool(loops),
        "map/filter/reduce": bool(_called(function) & {"map", "filter", "reduce"}),
        "comprehension": any(isinstance(node, _COMPREHENSIONS) for node in nodes),
        "generator": any(isinstance(node, ast.GeneratorExp) for node in nodes),
    }
    return next((name for name, holds in tests.items() if holds), "no loop")


def program(program: str) -> str:
    """A digest of the function without its comments, its layout and the names of its variables."""
    function = ast.parse(program).body[0]
    for node in ast.walk(function):
        if isinstance(getattr(node, "body", None), list):
            node.body = [line for line in node.body if not _is_bare_constant(line)]
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    arguments = [node for node in ast.walk(function) if isinstance(node, ast.arg)]
    own = [node.arg for node in arguments]
    own += [node.id for node in names if isinstance(node.ctx, ast.Store)]
    numbered = {name: f"v{number}" for number, name in enumerate(dict.fromkeys(own))}
    for name in names:
        name.id = numbered.get(name.id, name.id)
    for argument in arguments:
        argument.arg = numbered[argument.arg]
    # The function's own name stays, so no two problems share a label.
    return hashlib.sha256(ast.dump(function).encode()).hexdigest()[:10]


def add_labeller_option(parser: argparse.ArgumentParser) -> None:
    about = "names the strategy of a correct program, given its text"
    parser.add_argument(
        "--labeller", default="labels:strategy", metavar="MODULE:FUNCTION", help=about
    )


def labellers(strategy_labeller: str) -> dict[str, Callable[[str], str]]:
    return {"strategy": resolve_name(strategy_labeller), "program": program}


def _called(tree: ast.AST) -> set[str]:
    """The names that are called. Of methods, only `functools.reduce` counts."""
    calls = [ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return {call.removeprefix("functools.") for call in calls}


def _is_bare_constant(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)

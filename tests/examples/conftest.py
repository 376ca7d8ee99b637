from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def example():
    """example(name) imports a module of the generation server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "examples" / "generation_server")
        yield import_module

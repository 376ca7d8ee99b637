"""Real servers on real stores. A test that takes `store_kind`, however indirectly, runs on both."""

import os

for library in ("OMP", "OPENBLAS", "MKL"):  # the tests run side by side, a core each
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

import uuid  # noqa: E402
from contextlib import ExitStack  # noqa: E402

import httpx  # noqa: E402
import pytest  # noqa: E402

from latent_scout.lab.local_server import LocalServer  # noqa: E402
from latent_scout_client import Client  # noqa: E402
from postgres_cluster import Cluster, find_programs  # noqa: E402


def require(found, what):
    """A missing program skips a test on a laptop, and fails it in CI."""
    if not found:
        stop = pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip
        stop(f"{what} is not installed")
    return found


@pytest.fixture(scope="session")
def needs():
    return require


@pytest.fixture(scope="session")
def postgres():
    require(find_programs(), "PostgreSQL")
    with Cluster(fsync=False) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def store_kind(request):
    return request.param


def new_store(request, kind):
    if kind == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return str(request.getfixturevalue("tmp_path_factory").mktemp("store") / "scout.db")


@pytest.fixture
def store(request, store_kind):
    """The location of an empty store."""
    return new_store(request, store_kind)


@pytest.fixture
def start_server():
    """start_server(**settings) gives a server of the test's own. Each takes a second to start."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(LocalServer(**settings))


@pytest.fixture(scope="session")
def sqlite_server(request):
    with LocalServer(store=new_store(request, "sqlite")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(request, postgres):
    with LocalServer(store=new_store(request, "postgres")) as server:
        yield server


@pytest.fixture
def server(request, store_kind):
    """Shared between tests, so each keeps to its own `study`."""
    return request.getfixturevalue(f"{store_kind}_server")


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=60, verify=False) as client:
        yield client


@pytest.fixture
def scout(server):
    with Client(
        server.url, verify=False
    ) as client:  # loading certificates takes longer than a test
        yield client


@pytest.fixture
def study():
    return f"test-{uuid.uuid4().hex[:12]}"

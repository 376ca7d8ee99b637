"""Here `scout` is the service's client and `local` in turn, on each store."""

import pytest

import latent_scout
import latent_scout_client


@pytest.fixture(scope="session")
def sqlite_local(tmp_path_factory):
    with latent_scout.local(tmp_path_factory.mktemp("local") / "scout.db") as scout:
        yield scout


@pytest.fixture(scope="session")
def postgres_local(postgres):
    with latent_scout.local(postgres.new_database()) as scout:
        yield scout


@pytest.fixture(params=["service", "local"])
def scout(request, store_kind):
    if request.param == "local":
        return request.getfixturevalue(f"{store_kind}_local")
    return request.getfixturevalue("remote")


@pytest.fixture
def remote(server):
    with latent_scout_client.Client(server.url, verify=False) as scout:
        yield scout

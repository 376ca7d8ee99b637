from contextlib import ExitStack

import pytest

from latent_scout.lab.local_server import LocalServer
from postgres_cluster import Cluster, find_programs


@pytest.fixture(scope="session")
def cluster(needs):
    """Apart from the other tests' database, since these ones crash it."""
    needs(find_programs(), "PostgreSQL")
    with Cluster(fsync=False) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def replicas(cluster):
    """Two that start at the same moment, on an empty database."""
    store = cluster.new_database().replace("scout@", "scout:open-sesame@")
    with ExitStack() as stack:
        servers = [LocalServer(store=store).start(wait=False) for _ in range(2)]
        for server in servers:
            stack.push(server)
        yield [server.wait_until_up() for server in servers]

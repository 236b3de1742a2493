"""Tests here drive the real server with OpenAI's own client."""

import pytest

from real_models import FLOAT32, SMOL
from running_server import running_server


@pytest.fixture(scope="package")
def shared_server(smol):
    with running_server(smol, default_model=SMOL, load_settings=lambda _: FLOAT32) as running:
        yield running


@pytest.fixture
def server(shared_server):
    shared_server.exchanges.clear()
    return shared_server

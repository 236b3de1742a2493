import os
import signal

import pytest
from hypothesis import settings

from real_models import CTRANSLATE2, FLOAT32, LIBRARY, SMOL, T5, share_library
from wordlathe_engine import Engine, finish
from wordlathe_engine.models.library import Library

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The same examples on every run, so that a failure can be repeated.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# Children inherit an ignored signal, as under nohup, and tests send them these. A handler is not inherited.
for number in (signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGINT)):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty data folder of its own."""
    folder = tmp_path / "home"
    monkeypatch.setenv("WORDLATHE_HOME", str(folder))
    return folder


@pytest.fixture
def stocked_home(home):
    """A data folder that has the real models."""
    share_library(home)
    return home


@pytest.fixture(scope="session")
def library():
    return Library(LIBRARY)


@pytest.fixture
def engine(library):
    with Engine(library) as fresh:
        yield fresh


def _loaded(library, name, settings=FLOAT32):
    with Engine(library) as shared:
        finish(shared.load(name, settings))
        yield shared


@pytest.fixture(scope="session")
def smol(library):
    """SmolLM2-135M in float32, shared between tests."""
    yield from _loaded(library, SMOL)


@pytest.fixture(scope="session")
def smol_ct2(library):
    """The same on CTranslate2."""
    yield from _loaded(library, SMOL, FLOAT32 | CTRANSLATE2)


@pytest.fixture(scope="session")
def smol_int8(library):
    """The same as users get it."""
    yield from _loaded(library, SMOL, {})


@pytest.fixture(params=["smol", "smol_ct2"])
def either(request):
    """SmolLM2-135M in float32, on each back end."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def t5(library):
    """t5-small in float32, shared between tests."""
    yield from _loaded(library, T5)


@pytest.fixture(scope="session")
def qapp():
    """The app's own, with its settings, in place of pytest-qt's."""
    from wordlathe_app.desktop.application import create_application

    return create_application()

import pytest

from installers import icons
from installers.project import LICENCES, Build


@pytest.fixture
def build(tmp_path):
    """A build whose frozen folder is still to be filled."""
    made = Build(tmp_path / "build é", tmp_path / "dist", quick=True)
    (made.frozen / "_internal").mkdir(parents=True)
    made.output.mkdir()
    icons.write_all(made.extras)
    (made.extras / LICENCES).write_text("The licences.")
    return made

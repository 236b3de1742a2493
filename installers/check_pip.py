"""Install Wordlathe with pip, from the wheel in dist/ and from Git, and use it outside the checkout."""

import sys
import tempfile
from pathlib import Path

from installers.project import DIST, ROOT, VERSION, program_in, run
from installers.smoke import CHAT_MODEL, Program, expect

_OPEN_WINDOW = """
from wordlathe_app.desktop.application import create_application
from wordlathe_app.desktop.window import MainWindow
application, window = create_application(), MainWindow()
window.show(), application.processEvents(), window.close()
"""


def main() -> None:
    sources = {"wheel": str(DIST / f"wordlathe-{VERSION}-py3-none-any.whl"), "Git": f"git+{ROOT.as_uri()}"}
    with tempfile.TemporaryDirectory() as scratch:
        environment = Path(scratch, "env")
        run(sys.executable, "-m", "venv", environment)
        for name, source in sources.items():
            _check(environment, source, Path(scratch))
            print(f"From {name}: passed.", flush=True)


def _check(environment: Path, source: str, folder: Path) -> None:
    python, program = program_in(environment), Program([str(program_in(environment, "wordlathe"))], folder)
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", source, cwd=folder)
    expect(program.output("--version").strip() == f"wordlathe {VERSION}", f"version {VERSION}")
    question = "What is the capital of France?"
    answer = program.output("generate", "-m", CHAT_MODEL, "--sampling-topk", "1", "--chat", question)
    expect("Paris" in answer, "an answer", answer)
    run(python, "-c", _OPEN_WINDOW, cwd=folder, env=program.environment | {"QT_QPA_PLATFORM": "offscreen"})
    run(python, "-m", "pip", "uninstall", "--quiet", "--yes", "wordlathe", cwd=folder)


if __name__ == "__main__":
    main()

import pickle
import subprocess
import sys

import pytest

from wordlathe_app import frozen
from wordlathe_engine.child import CHILD_FLAG
from wordlathe_engine.child.link import Greeting, Returned, call_once


def start(*arguments, **settings):
    return subprocess.run([sys.executable, "-m", "wordlathe_app.frozen", *arguments], **settings)


@pytest.mark.skipif(sys.platform == "win32", reason="needs the launcher's folder")
def test_a_child_answers_without_importing_the_app():
    command = [sys.executable, "-X", "importtime", "-m", "wordlathe_app.frozen", CHILD_FLAG]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as child:
        child.stdin.write(pickle.dumps(call_once) + pickle.dumps(("{} {}".format, (1, 2))))
        child.stdin.flush()
        assert pickle.load(child.stdout) == Greeting(child.pid)
        assert pickle.load(child.stdout) == Returned("1 2")
        imported = child.communicate()[1].decode()
    assert "wordlathe_engine.child.link" in imported
    assert not any(name in imported for name in ("PySide6", "numpy", "wordlathe_app.cli"))


@pytest.mark.skipif(sys.platform != "linux", reason="about Linux's loader")
@pytest.mark.parametrize("own", [{}, {"LD_LIBRARY_PATH": "/usr/local/cuda/lib64"}])
def test_other_programs_get_the_users_environment(own):
    launched = {"LD_LIBRARY_PATH": "/app/_internal", "_PYI_ARCHIVE_FILE": "/app/wordlathe", "HOME": "/home"}
    launched |= {f"{name}_ORIG": value for name, value in own.items()}
    frozen.restore_environment(launched)
    assert launched == {"HOME": "/home"} | own


def test_a_command_runs_with_no_standard_streams():
    program = (
        "import sys; from wordlathe_app import frozen;"
        "sys.stdin = sys.stdout = sys.stderr = None; sys.exit(frozen.main())"
    )
    assert subprocess.run([sys.executable, "-c", program, "options"]).returncode == 0


def test_the_smoke_test_keeps_out_of_a_profile_in_use(home, tmp_path):
    home.mkdir()
    done = start(frozen.SMOKE_FLAG, "model", tmp_path / "report.json", capture_output=True, text=True)
    assert done.returncode == 1 and "WORDLATHE_HOME" in done.stderr
    assert not any(home.iterdir())

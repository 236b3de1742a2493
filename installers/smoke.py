"""Use an installed Wordlathe as a newcomer would: the window first, then the command line.

It starts from an empty profile in a folder whose name is not ASCII, and fetches two small models.
"""

import argparse
import contextlib
import json
import os
import re
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from installers import samples
from installers.project import VERSION
from wordlathe_app.cli import COMMANDS
from wordlathe_app.frozen import SMOKE_FLAG
from wordlathe_engine.child import CHILD_FLAG

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRANSLATION_MODEL = "google-t5/t5-small"
_PATIENCE_S = 900
_KEY = "smoke-test-key-0123456789"
_NO_SCREEN = ("QT_QPA_PLATFORM", "offscreen")
_ALARMING = re.compile(r"traceback|warning|error|exception", re.IGNORECASE)


def expect(condition: object, what: str, found: object = "") -> None:
    if not condition:
        raise SystemExit(f"Smoke test failed. Expected {what}.\n{found}")


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if (name, value) != _NO_SCREEN}
        inherited.pop(
            "CI", None
        )  # It would hide ONNX Runtime's telemetry, which keeps its files in the cache.
        return inherited | {
            "WORDLATHE_HOME": str(self.folder / "profile"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "WORDLATHE_API_KEY": _KEY,
        }

    def start(self, *arguments: str | Path, with_streams: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [*self.command, *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=with_streams,
            encoding="utf-8",
            timeout=_PATIENCE_S,
            check=False,
        )
        expect(not (left := self.processes()), "no process to be left", left)
        return done

    def output(self, *arguments: str | Path) -> str:
        done = self.start(*arguments)
        is_clean = done.returncode == 0 and not _ALARMING.search(done.stderr)
        expect(is_clean, f"a clean run of {' '.join(map(str, arguments))}", done.stderr)
        return done.stdout

    def json(self, *arguments: str | Path) -> Any:
        return json.loads(self.output(*arguments, "--json"))

    def processes(self) -> list[psutil.Process]:
        """A child has a session of its own, so it is known by its environment."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                is_ours = process.environ().get("WORDLATHE_HOME") == self.environment["WORDLATHE_HOME"]
                if is_ours and "wordlathe" in process.name().lower():
                    found.append(process)
        return found


def use_window(program: Program, with_streams: bool) -> None:
    report = program.folder / "report.json"
    done = program.start(SMOKE_FLAG, CHAT_MODEL, report, with_streams=with_streams)
    expect(report.exists(), "a report from the window", f"Status {done.returncode}. {done.stderr}")
    seen = json.loads(report.read_bytes())
    expect(not seen["problems"], "no problem in the window", "\n".join(seen["problems"]))
    expect(not (done.returncode or done.stdout or done.stderr), "a quiet exit", done)
    expect(seen["platform"] in ("xcb", "wayland", "windows", "cocoa"), "a real window", seen)
    expect(seen["welcomed"] and "Converting" in seen["stages"], "a first start and a conversion", seen)
    expect(len(seen["pieces"]) > 1 and "Paris" in "".join(seen["pieces"]), "a streamed answer", seen)
    expect(seen["backend"] == "step" or not find_spec("onnxruntime"), "the step back end", seen)
    expect(seen["has_maths"], "typeset maths", seen)
    expect(min(seen["code_colours"]) > 2 and "svg" in seen["image_formats"], "colours and icons", seen)
    expect(seen["licences"] > 20, "the licences in About", seen)
    print(f"  {seen['platform']}: {', '.join(seen['pages'])}; {''.join(seen['pieces'])!a}")


def use_generation(program: Program) -> None:
    expect(program.output("--version").strip() == f"wordlathe {VERSION}", f"version {VERSION}")
    listed = program.output("--help")
    expect(all(command in listed for command in COMMANDS), "every command", listed)
    doctor = program.json("doctor")
    expect(doctor["cpu"] and "tokenizers" in doctor["libraries"], "a healthy report", doctor)
    model, text = ("-m", CHAT_MODEL), "The capital of France is Paris."
    greedy = (*model, "--sampling-topk", "1", "--max-length", "12")
    answer = program.output(
        "generate", *greedy, "--stop", "Paris", "--chat", "What is the capital of France?"
    )
    expect(answer.strip().endswith("is"), "an answer that ends at its stop string", answer)
    chosen = program.output(
        "generate", *greedy, "--choices", "Rome", "--choices", "Paris", "France's capital is"
    )
    expect(chosen.strip() == "Paris", "one of the choices", chosen)
    attach = ("--chat", "--attach", samples.write_pdf(program.folder))
    prompt = program.json("generate", *greedy, *attach, "What is it about?")["prompt"]
    expect(samples.SENTENCE in prompt, "a PDF's text in the prompt", prompt)
    table = program.output(
        "compare", *greedy, "--vary", "beam-size=1,2", "--reference", text, "France's capital"
    )
    expect("chrF" in table, "a comparison with chrF", table)
    expect(program.json("score", *model, text)["perplexity"] > 1, "a perplexity")
    expect(len(program.json("tokenize", *model, "猫 é")["ids"]) > 1, "tokens")
    expect("Paris" in str(tree := program.json("tree", *model, text)["tree"]), "a tree of words", tree)
    expect("France" in (history := program.output("history", "list")), "the chat in history", history)


def use_server(program: Program) -> None:
    command = [*program.command, "serve", "-m", CHAT_MODEL, "--port", "0"]
    with subprocess.Popen(
        command, cwd=program.folder, env=program.environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            body = {
                "model": CHAT_MODEL,
                "prompt": "The capital of France is",
                "max_tokens": 1,
                "temperature": 0,
            }
            request = urllib.request.Request(
                f"{server.stdout.readline().split()[-1]}/completions",
                json.dumps(body).encode(),
                {"Authorization": f"Bearer {_KEY}", "Content-Type": "application/json"},
            )
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request, timeout=120
            ) as reply:
                expect(b"Paris" in (answer := reply.read()), "an answer from the server", answer)
            runners = [each for each in program.processes() if CHILD_FLAG in each.cmdline()]
            sockets = [socket for runner in runners for socket in runner.net_connections("inet")]
            expect(runners and not sockets, "a model's process with no socket", sockets)
        finally:
            for process in (processes := program.processes()):
                with contextlib.suppress(psutil.Error):
                    process.terminate()
            psutil.wait_procs(processes, timeout=30)
    kept = [
        path for path in (program.folder / "cache").rglob("*") if re.search("(?i)microsoft|onnx", path.name)
    ]
    expect(not kept, "no telemetry files", kept)


def use_translation(program: Program) -> None:
    model = ("-m", TRANSLATION_MODEL, "--compute-type", "int8")
    for source in samples.write_all(program.folder):
        target = source.with_stem("translated")
        program.output("translate", *model, "--from", "en", "--to", "de", source, "-o", target)
        expect(samples.TRANSLATED in (text := samples.read(target)), f"German in {target.name}", text)
    pieces = program.json("tokenize", "-m", TRANSLATION_MODEL, "house")["pieces"]
    expect("house" in "".join(pieces), "SentencePiece tokens", pieces)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m installers.smoke", description=__doc__)
    parser.add_argument("--folder", type=Path, help="work in this folder, and leave screenshots there")
    parser.add_argument("--windowed", help="Windows: the windowed program, which is given no streams")
    parser.add_argument("--window-only", action="store_true", help="leave out the command line")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the program's full path")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(args.folder or scratch).absolute() / "模型 é"
        folder.mkdir(parents=True)
        folder.chmod(0o777 if args.folder else 0o700)  # The command may run as another user.
        program = Program(args.command, folder)
        window = Program([*args.command[:-1], args.windowed], folder) if args.windowed else program
        started = time.monotonic()
        use_window(window, with_streams=not args.windowed)
        if not args.window_only:
            use_generation(program)
            use_server(program)
            use_translation(program)
        print(f"Smoke test passed in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()

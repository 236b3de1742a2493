"""What the benchmarks share: the model, the prose, the peers' processes and the report."""

import argparse
import atexit
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from real_models import DATA, SMOL_360, share_library
from wordlathe_engine import Engine, finish

HERE = Path(__file__).parent
PROSE = (DATA / "prose" / "northanger-abbey.txt").read_text(encoding="utf-8")


def parse_arguments(description, parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}; all by default")
    parser.add_argument("--model", default=SMOL_360)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--llama-python", help="a Python that has llama-cpp-python, built on this machine")
    parser.add_argument(
        "--no-plain", action="store_true", help="leave out plain CTranslate2, where others remain"
    )
    parser.add_argument("--gguf", help="the same model as a Q8_0 GGUF file")
    return parser.parse_args()


def run_parts(description, *functions):
    """Each part gets the arguments and an empty data folder that shares the tests' models."""
    for root in ("app", "engine"):  # As an installed copy would be.
        compileall.compile_dir(HERE.parents[1] / root, quiet=1)
    parts = {function.__name__: function for function in functions}
    arguments = parse_arguments(description, parts)
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            share_library(Path(folder))
            os.environ["WORDLATHE_HOME"] = folder
            parts[name](arguments)


@contextmanager
def loaded_engine(arguments):
    with Engine() as engine:
        finish(engine.load(arguments.model))
        yield engine


def prose_of(engine, tokens, skip=0):
    """Text of that many tokens. Another `skip` gives a text that no cache has seen."""
    tokenizer = engine.loaded.text.source
    ids = tokenizer.encode(PROSE)
    return tokenizer.decode((ids * (2 + (tokens + skip) // len(ids)))[skip : skip + tokens])


class Peer:
    """A script in a process of its own, so that it runs on its library's defaults."""

    def __init__(self, python, script, model):
        self.process = subprocess.Popen(
            [python, HERE / script, model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, task, **arguments):
        print(json.dumps([task, arguments]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@cache
def stock_folder(model):
    """Made in another process, so that it does not count towards this one's memory."""
    scratch = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch)
    subprocess.run([sys.executable, HERE / "stock.py", model, folder := Path(scratch, "stock")], check=True)
    return folder


def plain_peer(engine):
    return Peer(sys.executable, "plain_peer.py", stock_folder(engine.loaded.model.name))


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def rate(times):
    return (len(times) - 1) / (times[-1] - times[0])


def resident_mb(pid):
    process = psutil.Process(pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6


def report(title, rounds, contenders, unit="s"):
    """Runs the contenders in turn, each given the round's number. The first is ours."""
    results = [{name: measure(number) for name, measure in contenders.items()} for number in range(rounds)]
    ours, *others = contenders
    facts = [f"{name} {statistics.median(each[name] for each in results):.3g} {unit}" for name in contenders]
    for name in others:
        ratio = statistics.median(each[name] / each[ours] for each in results)
        facts.append(f"{ratio if unit == 's' else 1 / ratio:.2f}x {name}")
    print(f"{title}: {'; '.join(facts)}", flush=True)


def report_growth(title, size, measure):
    """`measure(size)` gives figures by their unit. It is called again for ten times the size."""
    small, large = measure(size), measure(10 * size)
    figures = "; ".join(f"{small[unit]:.3g} -> {large[unit]:.3g} {unit}" for unit in small)
    print(f"{title}, {size:,} -> {10 * size:,}: {figures}", flush=True)

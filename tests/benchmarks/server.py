"""The server against the engine, against itself with one client, and against llama.cpp's own server.

Also takes `--llama-server PROGRAM` (with `--gguf`), `--tokens N` a reply, and `--requests N` for `soak`.
"""

import argparse
import http.client
import json
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import pairwise

from side_by_side import PROSE, loaded_engine, prose_of, report, resident_mb, run_parts, timed

from wordlathe_engine import Request, computer

CLIENTS, PROMPT_TOKENS, KEY = 8, 32, "benchmark"
SAMPLING = {"temperature": 0.7, "top_k": 40, "top_p": 0.95}
SCHEMA = {"type": "object", "properties": {"mood": {"enum": ["glad", "sad"]}}, "required": ["mood"]}
OWN = argparse.Namespace(llama_server=None, tokens=64, requests=2000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def sent(port, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        yield connection


def is_up(port, path="/v1/models"):
    with suppress(ConnectionError), sent(port, path) as connection:
        return connection.getresponse().status == 200
    return False


@contextmanager
def serving(command, health):
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], **quiet) as process:
        try:
            while not is_up(port, health):
                assert process.poll() is None, f"{command[0]} ended with status {process.returncode}"
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


def ours(arguments):
    os.environ["WORDLATHE_API_KEY"] = KEY
    return serving([sys.executable, "-m", "wordlathe_app", "serve", "-m", arguments.model], "/v1/models")


def fresh_prompts(engine, how_many):
    """No two start alike, so that no cache helps."""
    return iter([prose_of(engine, PROMPT_TOKENS, skip=37 * number) for number in range(how_many)])


def rate(port, prompts, clients, **fields):
    """Tokens a second over all clients, from the first request to the last token."""

    def stream(prompt):
        body = {"prompt": prompt, "max_tokens": OWN.tokens, "stream": True, **SAMPLING, **fields}
        with sent(port, "/v1/completions", body | {"stream_options": {"include_usage": True}}) as connection:
            events = [line[6:] for line in connection.getresponse() if line.startswith(b"data: {")]
        return json.loads(events[-1])["usage"]["completion_tokens"]

    chosen, started = [next(prompts) for _ in range(clients)], time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(stream, chosen)) / (time.perf_counter() - started)


def single(arguments):
    with loaded_engine(arguments) as engine, ours(arguments) as port:
        prompts, lengths = fresh_prompts(engine, 2 * arguments.rounds + 2), {"min_length": OWN.tokens}
        options = lengths | {"max_length": OWN.tokens}
        measures = {
            "server": lambda _: rate(port, prompts, 1, **lengths),
            "engine": lambda _: OWN.tokens / timed(lambda: engine.run(Request(next(prompts), options))),
        }
        for warm_up in measures.values():
            warm_up(0)
        report("one client", arguments.rounds, measures, "tokens/s")


def together(arguments):
    with loaded_engine(arguments) as engine:
        prompts = fresh_prompts(engine, (2 * CLIENTS + 1) * (arguments.rounds + 1))
    with ExitStack() as stack:
        port = stack.enter_context(ours(arguments))
        measures = {
            f"{CLIENTS} clients": lambda _: rate(port, prompts, CLIENTS, min_length=OWN.tokens),
            "one client": lambda _: rate(port, prompts, 1, min_length=OWN.tokens),
        }
        if OWN.llama_server:
            sizes = ["-np", str(CLIENTS), "-c", str(512 * CLIENTS), "-t", str(computer.physical_cores())]
            theirs = stack.enter_context(serving([OWN.llama_server, "-m", arguments.gguf, *sizes], "/health"))
            measures["llama-server"] = lambda _: rate(theirs, prompts, CLIENTS, ignore_eos=True, min_p=0)
        for warm_up in measures.values():
            warm_up(0)
        report("clients at once", arguments.rounds, measures, "tokens/s")


def mixed_request(port, number):
    """Returns the status, or "left" for a client that hangs up at some point."""
    chance = random.Random(number)
    start = chance.randrange(len(PROSE) - 200)
    text = f"Go on: {PROSE[start : start + chance.randrange(10, 130)]}"
    messages = [{"role": "user", "content": text}]
    tools = [{"type": "function", "function": {"name": "note", "parameters": SCHEMA}}]
    body = {"stream": chance.random() < 0.6, "max_tokens": chance.randint(1, 12)} | chance.choice(
        [
            {"prompt": text},
            {"prompt": text, "n": 2, "stop": "."},
            {"messages": messages},
            {"messages": messages, "logprobs": True, "top_logprobs": 3},
            {"messages": messages, "tools": tools, "tool_choice": "required"},
            {
                "messages": messages,
                "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
            },
            {"messages": messages, "temperature": 9},
        ]
    )
    with sent(port, "/v1/chat/completions" if "messages" in body else "/v1/completions", body) as connection:
        if chance.random() < 0.25:
            time.sleep(chance.random() * 0.5)
            return "left"
        response = connection.getresponse()
        return "broken stream" if b'data: {"error"' in response.read() else response.status


def mixed_requests(port, numbers):
    with ThreadPoolExecutor(CLIENTS) as pool:
        return Counter(pool.map(lambda number: mixed_request(port, number), numbers))


def soak(arguments):
    """Against the real window, with the clients in a process of their own."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["WORDLATHE_API_KEY"] = KEY
    from window import opened, wait

    def longest_stall(work):
        ticks = [time.perf_counter()]
        wait(lambda: ticks.append(time.perf_counter()) or work.done(), every_ms=5)
        return max(later - earlier for earlier, later in pairwise(ticks))

    outcomes, memory, stalls, tenth = Counter(), [], [], OWN.requests // 10
    spawning = multiprocessing.get_context("spawn")
    with opened(arguments.model) as window, ProcessPoolExecutor(1, spawning) as pool:
        page, port, clients = window.stack.go("server"), free_port(), pool.submit(os.getpid).result()
        wait(lambda: page.connection.key)
        page.connection.port.setValue(port)
        page.connection.switch.click()
        wait(lambda: is_up(port))
        for start in range(0, 10 * tenth, tenth):
            stalls.append(
                longest_stall(work := pool.submit(mixed_requests, port, range(start, start + tenth)))
            )
            outcomes += work.result()
            memory.append(f"{resident_mb(os.getpid()) - resident_mb(clients):.0f}")
    print(
        f"{outcomes.total():,} mixed requests {dict(outcomes)}: MB after each tenth {' '.join(memory)}; "
        f"the window's longest stall {1000 * max(stalls):.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag, kind in (("--llama-server", str), ("--tokens", int), ("--requests", int)):
        parser.add_argument(flag, type=kind)
    _, sys.argv[1:] = parser.parse_known_args(namespace=OWN)
    run_parts(__doc__, single, together, soak)

"""Safe defaults, limits, and sharing the model. Every socket here is the test's own, on loopback."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from engine.models import tiny_models
from engine.models.fixtures import hub
from real_models import SMOL
from running_server import client_for, running_server, wait_until
from wordlathe_app.server import access, limits
from wordlathe_app.server.served_request import DISCONNECTED, RUNNING
from wordlathe_engine import Engine, WordlatheError, finish
from wordlathe_engine.options.presets import Preset, write_preset
from wordlathe_engine.progress import Cancel

__all__ = ["hub"]

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # As OpenAI marks /v1/completions.

SHORT = {"model": SMOL, "prompt": "1, 2, 3,", "max_tokens": 2, "temperature": 0}
ENDLESS = SHORT | {"max_tokens": 5000, "min_length": 5000}


def statuses(server):
    return list({each.number: each.status for each in [*server.exchanges]}.values())


def test_the_key_is_needed(server):
    with client_for(server.url, "wl-wrong") as stranger, pytest.raises(openai.AuthenticationError):
        stranger.models.list()
    for header in (b"", b"Bearer", b"Basic wl-test-key", "Bearer clé".encode()):
        reply = server.http.post("completions", json=SHORT, headers={"Authorization": header})
        assert (reply.status_code, reply.json()["error"]["code"]) == (401, "invalid_api_key")


def test_a_key_is_made_once_for_the_user_alone(home, monkeypatch):
    monkeypatch.delenv(access.KEY_VARIABLE, raising=False)
    key = access.current_key()
    assert len(key) > 32 and access.current_key() == key != access.new_key()
    assert sys.platform == "win32" or (home / "server-key").stat().st_mode & 0o077 == 0
    monkeypatch.setenv(access.KEY_VARIABLE, " ")
    assert access.current_key() == (home / "server-key").read_text()
    monkeypatch.setenv(access.KEY_VARIABLE, "mine")
    assert access.current_key() == "mine"


def test_a_web_page_gets_nowhere(server):
    for name, status in {
        "localhost:1": 200,
        "[::1]": 200,
        "site.example": 403,
        "127.0.0.1.example": 403,
        "[": 403,
    }.items():
        assert server.http.get("models", headers={"Host": name}).status_code == status
    page = {"Origin": "https://site.example", "Access-Control-Request-Method": "POST"}
    for reply in (server.http.options("completions", headers=page), server.http.get("models", headers=page)):
        assert not [name for name in reply.headers if name.startswith("access-control")]


def test_listening_elsewhere_takes_a_choice(smol, monkeypatch):
    asked, create = [], socket.create_server
    monkeypatch.setattr(
        socket, "create_server", lambda at, **_: asked.append(at[0]) or create(("127.0.0.1", 0))
    )
    names = ("192.0.2.7:80", socket.gethostname(), "desk.local", "site.example")
    with running_server(smol) as usual:
        assert usual.http.get("models", headers={"Host": names[0]}).status_code == 403
    with running_server(smol, host=access.EVERYWHERE) as shared:
        assert [shared.http.get("models", headers={"Host": name}).status_code for name in names] == [
            200,
            200,
            200,
            403,
        ]
        assert shared.http.get("models", headers={"Authorization": ""}).status_code == 401
    with pytest.raises(WordlatheError, match="host is empty"):
        access.listen("", 0)
    assert asked == ["127.0.0.1", "0.0.0.0"]


def test_a_client_can_name_only_what_is_installed(server, hub, tmp_path):
    hub.publish("acme/tiny", folder := tiny_models.checkpoint(tmp_path / "tiny"))
    write_preset(file := tmp_path / "mine.toml", Preset("Mine", {}))
    for name in ("acme/tiny", str(folder), folder.as_uri(), str(file), f"@{file}", f"{SMOL}@main"):
        with pytest.raises(openai.NotFoundError, match="not an installed model"):
            server.client.completions.create(**SHORT | {"model": name})
    assert hub.requests == []


def test_limits_and_mistakes_get_errors_in_openais_shape(server):
    large = json.dumps(SHORT | {"prompt": "a" * limits.BODY_BYTES}).encode()
    schema = {"type": "json_schema", "json_schema": {"schema": {"const": "a" * limits.SCHEMA_BYTES}}}
    post = server.http.post
    for reply, status in [
        (post("completions", content=large), 413),
        (post("completions", content=iter([large])), 413),
        (post("completions", json=SHORT | {"response_format": schema}), 413),
        (post("completions", json=SHORT | {"prompt": ["a"] * 33, "n": 2}), 400),
        (post("completions", json=SHORT | {"prompt": [10**9]}), 400),
        (post("completions", json=SHORT | {"prompt": " "}), 400),
        (post("completions", content=b'{"prompt": "\\ud800"}'), 400),
        (post("completions", content=b'{"prompt": "\xff"}'), 400),
        (post("completions", content=b'{"tools": ' + b"[" * 100_000), 400),
        (post("completions", content=b"[]"), 400),
        (post("embeddings", json={}), 404),
        (server.http.get("completions"), 405),
    ]:
        assert (reply.status_code, list(reply.json()["error"])) == (
            status,
            ["message", "type", "param", "code"],
        )


def test_requests_wait_for_anothers_job_and_a_full_queue_says_so(server, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS", 2)
    holding, release, cancel = threading.Event(), threading.Event(), Cancel()
    job = server.scheduler.run(lambda: holding.set() or release.wait(60), owner="window", cancel=cancel)
    with ThreadPoolExecutor() as pool:
        pool.submit(finish, job)
        try:
            assert holding.wait(60)
            waiting = [pool.submit(server.client.completions.create, **SHORT) for _ in range(2)]
            wait_until(lambda: statuses(server).count(RUNNING) == 2)
            with pytest.raises(openai.RateLimitError) as refusal:
                server.client.completions.create(**SHORT)
        finally:
            release.set()
        assert [each.result().choices[0].text for each in waiting] == [" 4", " 4"]
    assert refusal.value.response.headers["Retry-After"] and not cancel.is_set()


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_leaves_frees_the_model(server, stream):
    body = json.dumps(ENDLESS | {"stream": stream}).encode()
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as line:
        head = f"Host: localhost\r\nAuthorization: Bearer wl-test-key\r\nContent-Length: {len(body)}"
        line.sendall(f"POST /v1/completions HTTP/1.1\r\n{head}\r\n\r\n".encode() + body)
        wait_until(lambda: line.recv(1) if stream else RUNNING in statuses(server))
    (left,) = wait_until(lambda: [each for each in [*server.exchanges] if each.status == DISCONNECTED])
    assert left.new_tokens < 500
    assert server.client.completions.create(**SHORT).choices[0].text == " 4"


def test_stopping_ends_a_stream_with_an_error_and_leaves_no_thread(smol):
    before = set(threading.enumerate())
    with running_server(smol) as own, pytest.raises(openai.APIError, match="server was stopped"):
        for _ in own.client.completions.create(**SHORT | {"max_tokens": 5000}, stream=True):
            own.stop()
    assert not [thread for thread in set(threading.enumerate()) - before if "server" in thread.name]


def test_the_command_serves_own_folders_by_name_and_writes_nothing_down(home, tmp_path, monkeypatch):
    monkeypatch.delenv(access.KEY_VARIABLE, raising=False)
    first, second = (tiny_models.preconverted(tmp_path / name) for name in ("first", "second"))
    finish(Engine().library.prepare(str(second)))
    command = [sys.executable, "-m", "wordlathe_app", "serve", "-m", first, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.fullmatch(r"Address: (http://127\.0\.0\.1:(\d+)/v1)\n", process.stdout.readline())
            with client_for(url[1], access.current_key()) as client:
                assert [model.id for model in client.models.list()][:2] == ["first", "second"]
                for name, served in (("", "first"), ("second", "second")):
                    assert (
                        client.completions.create(model=name, prompt="my secret", max_tokens=2).model
                        == served
                    )
            with pytest.raises(WordlatheError, match="Choose another port"):
                access.listen(access.LOOPBACK, int(url[2]))
        finally:
            process.send_signal(signal.SIGTERM)
        printed = "".join(process.communicate(timeout=60))
    assert process.returncode == 0 and "second  Done  9 in" in printed
    assert "secret" not in printed and access.current_key() not in printed
    assert not [file for file in home.rglob("*") if file.is_file() and b"my secret" in file.read_bytes()]

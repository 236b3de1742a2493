"""The real window: launch, streaming, Stop, long chats, search and idling. Run it on a display."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

import psutil
from inputs import chat_of, fill_history, markdown_reply
from peers import SAMPLING, rate
from PySide6.QtCore import QEventLoop, Qt, QTimer
from side_by_side import PROSE, plain_peer, prose_of, report, resident_mb, run_parts, timed

from wordlathe_app.desktop.application import create_application
from wordlathe_app.desktop.window import MainWindow
from wordlathe_engine import Request
from wordlathe_engine.tasks.continuation import Continuation

LAUNCH = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
{}
class Exit(QObject):
    def eventFilter(self, _, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
window.installEventFilter(watcher := Exit())
window.show()
application.exec()
"""
EMPTY = "application, window = QApplication(), QMainWindow(); window.resize(1280, 720)"
OURS = """
import wordlathe_app.cli
from wordlathe_app.desktop.application import MainWindow, create_application
application, window = create_application(), MainWindow()
"""
application = cache(create_application)


def wait(condition, every_ms=2):
    loop, timer = QEventLoop(), QTimer(interval=every_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def sleep(seconds):
    wait(lambda: True, round(seconds * 1000))


@contextmanager
def opened(model=None):
    application()
    window = MainWindow()
    window.show()
    if model:
        window.workbench.models.load(model)
    sleep(0.5)
    wait(lambda: window.workbench.bridge.is_idle)
    yield window
    window.close()


def large_history(arguments):
    long = fill_history(10_000, 1000)
    with opened(arguments.model) as window:
        idle, sidebar = (lambda: window.workbench.bridge.is_idle), window.sidebar.history

        def open_long(_):
            window.stack.new_document()
            sleep(0.3)
            return timed(
                lambda: (
                    window.stack.open_document(long),
                    wait(lambda: window.stack.page.transcript.views),
                    window.repaint(),
                )
            )

        for query in ("the", "Catherine heroine", "Question 77770", "qz"):
            sidebar.search.setText(query)
            sleep(0.5)
            report(
                f"searching 10,000 chats for {query!r}",
                3,
                {"Wordlathe": lambda _: timed(lambda: (sidebar.refresh(), wait(idle)))},
            )
        report("opening a 1,000-message chat", 3, {"Wordlathe": open_long})
    measures = {
        name: lambda _, code=code: timed(
            lambda: subprocess.run([sys.executable, "-c", LAUNCH.format(code)], check=True)
        )
        for name, code in (("Wordlathe", OURS), ("an empty window", EMPTY))
    }
    report("launch with that history", 7, measures)


def fast_reply(_):
    """50,000 tokens at 2,000 a second, fed to the Chat page as a generation would feed them."""
    for title, text in (
        ("Markdown", markdown_reply(40_000)),
        ("one paragraph", " ".join(PROSE.split() * 14)),
    ):
        with opened() as window:
            page = window.stack.go("chat")
            page.open(contents := chat_of(2))
            reply = contents.parts[1]
            page.chat.replies, page.generation.continuations = [reply.id], [Continuation()]
            page.chat._put_continuation(reply, Continuation())
            ticks, sent, started = [], 0, time.perf_counter()

            def feed():
                nonlocal sent
                ticks.append((now := time.perf_counter(), time.process_time()))
                due = min(len(text), int((now - started) / 25 * len(text)))
                if due - sent > len(text) / 25 / 60 or due == len(text):
                    page.generation.text.emit(0, text[sent:due])
                    sent = due
                return sent == len(text)

            wait(feed)
            stall = max(later[0] - earlier[0] for earlier, later in pairwise(ticks))
            fifths = [
                next((cpu for at, cpu in ticks if at - started >= 5 * n), ticks[-1][1]) for n in range(6)
            ]
            costs = ", ".join(f"{later - earlier:.2f}" for earlier, later in pairwise(fifths))
            print(
                f"50,000 tokens of {title}: longest stall {stall * 1000:.0f} ms; "
                f"CPU seconds in each fifth: {costs}"
            )


def stream(arguments):
    with opened(arguments.model) as window, plain_peer(engine := window.workbench.models.engine) as plain:
        window.workbench.options.set(options := {"max_length": 192, "min_length": 192, "drafting": False})
        page, prompt, runs = window.stack.go("chat"), "Explain how tides work.", []
        shares = []

        def in_window(_):
            page.open()
            page.generation.finished.connect(runs.append)
            page.composer.set_draft(prompt)
            page.send()
            sleep(1)
            before = time.process_time()
            sleep(2)
            shares.append((time.process_time() - before) / 2)
            wait(lambda: not page.generation.is_running, 500)
            page.open()
            sleep(0.5)
            return runs[-1].timings.tokens_per_s

        measures = {
            "in the window": in_window,
            "the engine alone": lambda _: engine.run(Request(runs[-1].prompt, options)).timings.tokens_per_s,
            "plain": lambda _: rate(plain("generate", prompt=runs[-1].prompt, tokens=96, **SAMPLING)),
        }
        report("one stream", arguments.rounds, measures, "tokens/s")
        print(f"meanwhile the window's process used {statistics.median(shares):.1%} of one core")


def stop(arguments):
    with opened(arguments.model) as window:
        page, engine = window.stack.go("write"), window.workbench.models.engine
        for phase, length, beams in (("decoding", 8, 1), ("prefill", 2048, 1), ("beam search", 8, 4)):
            window.workbench.options.set({"min_length": 500, "beam_size": beams})
            waits = []
            for number in range(5):
                page.editor.setPlainText(prose_of(engine, length, number))
                page.go()
                sleep(3)
                waits.append(timed(lambda: (page.stop(), wait(page.toolbar.go.isVisible))))
            print(
                f"Stop during {phase}: median {statistics.median(waits) * 1000:.0f} ms, "
                f"worst {max(waits) * 1000:.0f} ms"
            )


def idle(arguments):
    with opened(arguments.model) as window:
        page, engine, me = window.stack.go("write"), window.workbench.models.engine, psutil.Process()
        window.workbench.options.set({"max_length": 32})
        page.editor.setPlainText(prompt := prose_of(engine, 1024))
        page.go()
        wait(lambda: not page.generation.is_running, 200)
        sleep(10)

        def cpu_seconds():
            return sum(sum(each.cpu_times()[:2]) for each in (me, *me.children()))

        before = cpu_seconds()
        sleep(10)
        used, ours = cpu_seconds() - before, resident_mb(os.getpid())
        with plain_peer(engine) as plain:
            plain("generate", prompt=prompt, tokens=32)
            theirs = resident_mb(plain.process.pid)
        cache_mb = engine.cache_use()[0] / 1e6
        print(
            f"idle: {used:.2f} CPU seconds in 10 s; {ours:.0f} MB, "
            f"of which {cache_mb:.0f} prompt cache; plain {theirs:.0f} MB"
        )


if __name__ == "__main__":
    run_parts(__doc__, large_history, fast_reply, stream, stop, idle)

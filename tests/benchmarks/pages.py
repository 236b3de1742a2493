"""Every page of the real window, on an input and on one ten times as large. Run it on a display.

Each figure is the time until the work is shown and saved, and the longest that the window did not answer.
"""

import time
from itertools import pairwise

from commands import scratch
from inputs import fill_history, phrases, sentences, text_of, write_document
from PySide6.QtTest import QTest
from side_by_side import report_growth, run_parts
from window import opened, sleep, wait

from real_models import SMOL, T5

KEYS = "a quick word"


def watched(window, action, done=lambda: True):
    """`done` must hold, with no job running, for longer than the window waits after typing."""
    ticks, busy = [time.perf_counter()], [0.0]

    def is_over():
        ticks.append(now := time.perf_counter())
        if not (done() and window.workbench.bridge.is_idle) or now - ticks[-2] > 0.02:
            busy.append(now)
        return now - busy[-1] > 0.7

    action()
    busy.append(time.perf_counter())
    wait(is_over, 5)
    return {"s": busy[-1] - ticks[0], "ms stall": 1000 * max(b - a for a, b in pairwise(ticks))}


def typing(window, editor):
    """At the end of the text, at eight keys a second."""
    editor.setFocus()
    editor.moveCursor(editor.textCursor().MoveOperation.End)
    sleep(1)
    keys, due = list(KEYS), [0.0]

    def press():
        if keys and time.perf_counter() > due[0]:
            QTest.keyClick(editor, keys.pop(0))
            due[0] = time.perf_counter() + 0.125
        return not keys

    return {"ms stall": watched(window, lambda: None, press)["ms stall"]}


def reopening(window, page):
    id = page.document.id
    watched(window, page.open)
    return watched(window, lambda: window.stack.open_document(id))


def report_steps(title, size, steps):
    """`steps(size)` yields each step's name and figures."""
    small, large = dict(steps(size)), dict(steps(10 * size))
    for name in small:
        report_growth(f"{title}: {name}", size, lambda n: (small if n == size else large)[name])


def chat(_):
    def steps(size):
        id = fill_history(10 * size, size)
        with opened(SMOL) as window:
            page, history = window.stack.go("chat"), window.sidebar.history
            window.workbench.options.set({"max_length": 16, "cache_static_prompt": False})
            yield "open", watched(window, lambda: window.stack.open_document(id))
            yield "type", typing(window, page.composer.field)
            scratch("attached.txt").write_text(text_of(1000 * size), "utf-8")
            yield (
                "attach 1 kB a message",
                watched(window, lambda: page.composer.tray.attach(scratch("attached.txt"))),
            )
            yield "type with it attached", typing(window, page.composer.field)
            yield "refuse it", watched(window, page.send)
            yield "search history", watched(window, lambda: history.search.setText("Catherine heroine"))
            yield "delete", watched(window, lambda: window.workbench.history.delete(id, lambda _: None))

    report_steps("Chat, by messages, among ten times as many chats", 100, steps)


def write(_):
    def long_text(size):
        with opened(SMOL) as window:
            page = window.stack.go("write")
            window.workbench.options.set({"cache_static_prompt": False})
            yield "paste", watched(window, lambda: page.take_text(text_of(size)))
            yield "type", typing(window, page.editor)
            yield "reopen", reopening(window, page)

    def lens(size):
        with opened(SMOL) as window:
            page = window.stack.go("write")
            window.workbench.options.set(
                {"min_length": size, "max_length": size, "cache_static_prompt": False}
            )
            page.take_text("Once upon a time")
            page.lens.toggle.setChecked(True)
            yield "write with the lens on", watched(window, page.go)
            yield "choose a token", watched(window, lambda: page.sheet.overlay.select(size // 2))
            yield "move an option", watched(window, lambda: window.workbench.options.set({"seed": size}))
            yield "reopen", reopening(window, page)

    report_steps("Write, by characters", 100_000, long_text)
    report_steps("Write, by tokens", 100, lens)


def translate(_):
    def steps(size):
        lines = sentences(size, 20)
        with opened(T5) as window:
            page = window.stack.go("translate")
            path = write_document(scratch("source.srt"), lines)
            watched(window, page.open)
            yield "translate a file", watched(window, lambda: page.open_file(path))
            yield "choose a sentence", watched(window, lambda: page.view.show_row(size // 2))
            yield "correct it", typing(window, page.view.panel.editor)
            yield "copy", watched(window, page.view.copy.click)
            yield "reopen", reopening(window, page)
            yield "paste a tenth", watched(window, lambda: page.take_text("\n\n".join(lines[: size // 10])))
            yield "type after it", typing(window, page.view.editor)

    report_steps("Translate, by sentences, 20 of them different", 2000, steps)


def compare(_):
    def steps(size):
        with opened(SMOL) as window:
            page = window.stack.go("compare")
            window.workbench.options.set({"max_length": 2})
            scratch("prompts.txt").write_text("\n".join(sentences(size // 4)), "utf-8")
            watched(window, page.open)
            watched(window, lambda: page.form.open_file(scratch("prompts.txt")))
            page.form.add_axis("sampling_temperature")
            yield "run", watched(window, page.run)
            yield "trend", watched(window, lambda: page.results.tabs.setCurrentWidget(page.results.trend))
            yield "export", watched(window, lambda: page.results.export(scratch(f"{size}.json")))
            yield "reopen", reopening(window, page)

    report_steps("Compare, by cells of 2 tokens", 100, steps)


def inspect(_):
    def steps(size):
        with opened(SMOL) as window:
            page = window.stack.go("inspect")
            watched(window, lambda: page.switch.setCurrentIndex(1))
            yield "tokens", watched(window, lambda: page.take_text(text_of(size)))
            yield "type", typing(window, page.editor)
            page.switch.setCurrentIndex(2)
            listed = phrases(size // 10)
            yield "a tenth as many phrases", watched(window, lambda: page.phrases.lists.add("List", listed))
            yield "a tree", watched(window, page.phrases.go)
            page.switch.setCurrentIndex(0)
            yield "score a fiftieth", watched(window, lambda: page.take_text(text_of(size // 50)))

    report_steps("Inspect, by characters", 100_000, steps)


def first_visits(_):
    with opened(SMOL) as window:
        for key in ("write", "translate", "compare", "inspect", "models"):
            stall = watched(window, lambda: window.stack.go(key))["ms stall"]
            print(f"first visit to {key}: {stall:.0f} ms", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, first_visits, chat, write, translate, compare, inspect)

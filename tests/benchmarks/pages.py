"""Every page of the real window, on an input and on one ten times as large. Run it on a display.

Each figure is the time until the work is shown and saved, and the longest that the window did not answer.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

from commands import scratch
from inputs import (
    fill_history,
    phrases,
    sentences,
    text_of,
    write_cases,
    write_document,
    write_long_pdf,
    write_tmx,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication
from server import KEY, free_port, sent
from side_by_side import report_growth, run_parts
from window import opened, sleep, wait

from real_models import SMOL, T5
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.theme import theme

KEYS = "a quick word"


def watched(window, action, done=lambda: True, is_serving=False):
    """`done` must hold, with no job running, for longer than the window waits after typing."""
    ticks, busy = [time.perf_counter()], [0.0]

    def is_over():
        ticks.append(now := time.perf_counter())
        if not (done() and (is_serving or window.workbench.bridge.is_idle)) or now - ticks[-2] > 0.02:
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


def press(within, name):
    next(
        each
        for each in within.findChildren(QAbstractButton)
        if each.accessibleName() == name and each.isVisible()
    ).click()


def importing(window, page, entries):
    path = write_tmx(scratch("memory.tmx"), entries)
    watched(window, lambda: press(page, "Memory"))
    watched(window, lambda: press(QApplication.activeModalWidget(), "Import TMX…"))
    chooser = QApplication.activeModalWidget()
    figures = watched(window, lambda: (chooser.fileSelected.emit(str(path)), chooser.close()))
    QApplication.activeModalWidget().close()
    return figures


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
            yield "ask about it", watched(window, page.send)
            pdf = write_long_pdf(scratch("attached.pdf"), size)
            yield "attach a PDF of as many pages", watched(window, lambda: page.composer.tray.attach(pdf))
            page.find_bar.open()
            yield "find", watched(window, lambda: page.find_bar.field.setText("Catherine"))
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
            page.view.review.replacement.setText("x")
            yield "filter", watched(window, lambda: page.view.review.search.setText("die"))
            yield "replace all", watched(window, lambda: press(page, "Replace all"))
            watched(window, page.view.review.clear)
            yield "import five times as many into the memory", importing(window, page, 5 * size)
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

    def cases(size):
        with opened(SMOL) as window:
            page, path = window.stack.go("compare"), write_cases(scratch("cases.csv"), size, 20)
            window.workbench.options.adopt({"max_length": 2, "sampling_topk": 1})
            watched(window, page.open)
            yield "open", watched(window, lambda: page.form.open_file(path))
            yield "run and check", watched(window, page.run)
            yield "reopen", reopening(window, page)

    report_steps("Compare, by cells of 2 tokens", 100, steps)
    report_steps("Compare, by cases, 20 of them different", 2000, cases)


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


def server(_):
    def ask(port, prompt):
        with sent(port, "/v1/completions", {"prompt": prompt, "max_tokens": 4}) as connection:
            assert connection.getresponse().status == 200

    def steps(size):
        os.environ["WORDLATHE_API_KEY"] = KEY
        with opened(SMOL) as window, ThreadPoolExecutor(8) as clients:
            page, asked = window.stack.go("server"), []
            page.connection.port.setValue(port := free_port())
            watched(window, lambda: None)
            prompts = sentences(size)
            yield (
                "start",
                watched(
                    window,
                    page.connection.switch.click,
                    lambda: "http" in window.status.text(),
                    is_serving=True,
                ),
            )
            yield (
                "answer 8 at a time",
                watched(
                    window,
                    lambda: asked.extend(clients.submit(ask, port, each) for each in prompts),
                    lambda: all(each.done() for each in asked),
                    is_serving=True,
                ),
            )
            for each in asked:
                each.result()

    report_steps("Server, by requests", 20, steps)


def whole_window(_):
    long = fill_history(100, 1000)
    with opened(SMOL) as window:
        actions = {f"first visit to {each.key}": partial(window.stack.go, each.key) for each in PAGES[1:]} | {
            "a chat of 1,000 messages": partial(window.stack.open_document, long),
            "dark theme": partial(theme().choose, "dark"),
            "larger text": partial(window.text_size.step, 1),
            "back to Compare": partial(window.stack.go, "compare"),
            "Settings": window.show_settings,
        }
        for name, action in actions.items():
            print(f"{name}: {watched(window, action)['ms stall']:.0f} ms stall", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, chat, write, translate, compare, inspect, server, whole_window)

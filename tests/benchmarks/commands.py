"""Every command as a whole process, on an input and on one ten times as large."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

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
from server import SCHEMA
from side_by_side import report_growth, run_parts

from real_models import T5


def scratch(name):
    return Path(os.environ["WORDLATHE_HOME"], name)


def wordlathe(*words, stdin=""):
    """The seconds it took."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "wordlathe_app", *map(str, words)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return {"s": time.perf_counter() - started}


def generate(arguments):
    def run(*flags, stdin="Once upon a time"):
        return wordlathe("generate", "-m", arguments.model, *flags, "-", stdin=stdin)

    report_growth("generate: characters of prompt", 600, lambda n: run("--max-length=1", stdin=text_of(n)))
    report_growth(
        "generate: tokens, with candidates, as JSON",
        40,
        lambda n: run(f"--min-length={n}", f"--max-length={n}", "--return-logits-vocab", "--json"),
    )
    report_growth(
        "generate: lines, 8 tokens each",
        20,
        lambda n: run("--each-line", "--max-length=8", stdin="\n".join(sentences(n))),
    )
    report_growth(
        "generate: JSON objects, one a line",
        4,
        lambda n: run("--each-line", f"--json-schema={json.dumps(SCHEMA)}", stdin="\n".join(sentences(n))),
    )
    report_growth(
        "generate: pages of an attached PDF",
        70,
        lambda n: run(
            "--chat",
            "--max-length=1",
            "--attach",
            write_long_pdf(scratch("a.pdf"), n),
            stdin="Who is Catherine?",
        ),
    )


def memory(_):
    def run(entries):
        pair = ("--from=en", "--to=de")
        actions = {
            "import": (write_tmx(scratch("in.tmx"), entries),),
            "find": ("Catherine",),
            "export": ("-o", scratch(f"{entries}.tmx")),
        }
        return {
            f"s to {action}": wordlathe("memory", action, *words, *pair)["s"]
            for action, words in actions.items()
        }

    report_growth("memory: entries", 10_000, run)


def translate(_):
    def run(suffix, lines):
        path = write_document(scratch(f"source{suffix}"), lines)
        return wordlathe("translate", "-m", T5, "--to=de", path, "-o", scratch(f"out{suffix}"), "--force")

    report_growth("translate: different sentences", 100, lambda n: run(".txt", sentences(n)))
    for suffix in (".txt", ".md", ".srt", ".po", ".docx"):
        report_growth(
            f"translate {suffix}: sentences, 20 of them different",
            2000,
            lambda n: run(suffix, sentences(n, 20)),
        )


def compare(arguments):
    def run(cells):
        scratch("prompts.txt").write_text("\n".join(sentences(cells // 2)), "utf-8")
        flags = ("--vary=sampling-temperature=0.5,1", "--max-length=8", "--json")
        return wordlathe("compare", "-m", arguments.model, "--prompts", scratch("prompts.txt"), *flags)

    report_growth("compare: cells of 8 tokens", 20, run)
    for command in ("compare", "tune"):
        report_growth(
            f"{command}: labelled cases",
            10,
            lambda n: wordlathe(
                command,
                "-m",
                arguments.model,
                "--prompts",
                write_cases(scratch("cases.csv"), n),
                "--max-length=4",
                "--template=Is this long or short? {prompt}",
            ),
        )


def inspect(arguments):
    def run(command, text, *flags):
        return wordlathe(command, "-m", arguments.model, *flags, "-", stdin=text)

    def match(count):
        scratch("phrases.txt").write_text(phrases(count), "utf-8")
        return run("tokenize", text_of(10 * count), "--phrases", scratch("phrases.txt"))

    report_growth("score: characters", 2000, lambda n: run("score", text_of(n)))
    report_growth(
        "score: wordings to rank", 20, lambda n: run("score", "\n".join(sentences(n)), "--each-line")
    )
    report_growth("tokenize: characters", 100_000, lambda n: run("tokenize", text_of(n)))
    report_growth("tokenize --json: characters", 100_000, lambda n: run("tokenize", text_of(n), "--json"))
    report_growth("tokenize --phrases: phrases, in ten times as many characters", 10_000, match)
    report_growth("tree: sentences", 1, lambda n: run("tree", "\n".join(sentences(n)), "--each-line"))


def history(_):
    def run(chats):
        id, file = fill_history(chats, chats // 10), scratch(f"{chats}.json")
        actions = {
            "list": (),
            "list Catherine": (),
            "show": (id,),
            "export": (id, "-o", file),
            "delete": (id,),
            "import": (file,),
        }
        return {
            f"s to {action}": wordlathe("history", *action.split(), *words)["s"]
            for action, words in actions.items()
        }

    report_growth("history: chats, and a tenth as many messages in one", 1000, run)


def without_input(_):
    for command in ("--help", "options", "models list", "models catalogue", "doctor"):
        print(f"{command}: {wordlathe(*command.split())['s']:.2f} s", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, generate, memory, translate, compare, inspect, history, without_input)

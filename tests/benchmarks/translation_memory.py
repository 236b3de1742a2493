"""The translation memory at 100,000 entries, beside the same work at 1,000."""

import time

import inputs
from side_by_side import run_parts, timed

from wordlathe_engine import paths
from wordlathe_engine.translation.memory import Memory, MemoryEntry
from wordlathe_engine.translation.tmx import import_tmx, to_tmx


def sizes(_):
    prose = inputs.sentences(2000)
    for size, target in ((1000, "de"), (100_000, "fr")):
        memory, path = Memory("en", target), paths.ensure_home() / "memory.tmx"
        entries = [
            MemoryEntry(f"{prose[n % 2000]} {n}", prose[-n % 2000], "", time.time()) for n in range(size)
        ]
        path.write_text(to_tmx(entries, "en", target), encoding="utf-8")
        steps = {
            "import": lambda: import_tmx(path, memory),
            "confirm one": lambda: memory.add([MemoryEntry("New.", "Neu.")]),
            "look up 1,000": lambda: memory.recall((each.source, "") for each in entries[:1000]),
            "find what is not there": lambda: (memory.find("qzx", 200), memory.count()),
            "similar sentences": lambda: memory.similar(prose[7]),
            "delete one": lambda: memory.delete(entries[:1]),
            "export": lambda: to_tmx(memory.find(), "en", target),
        }
        print(f"{size:,} entries:", *(f"{name} {timed(step)}" for name, step in steps.items()), sep="\n  ")


if __name__ == "__main__":
    run_parts(__doc__, sizes)

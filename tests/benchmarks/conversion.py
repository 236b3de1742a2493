"""Time and peak memory of a conversion to int8, beside CTranslate2's own converter. Linux only.

python tests/benchmarks/conversion.py --official-python PYTHON_WITH_TORCH [MODEL]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from engine.convert.real_models import fetch

OURS = """
from wordlathe_engine.models.convert import convert
convert(Path(sys.argv[1]), Path(sys.argv[2]), {precision!r}, lambda progress: None)
"""
OFFICIAL = """
from ctranslate2.converters import TransformersConverter
TransformersConverter(sys.argv[1]).convert(sys.argv[2], quantization="int8", force=True)
"""
PEAK = 'print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])'


def measure(python, program, source):
    """Seconds from the start of a fresh process, its peak resident MB, and the MB it wrote."""
    with tempfile.TemporaryDirectory() as target:
        command = [python, "-c", f"import sys\nfrom pathlib import Path\n{program}\n{PEAK}", source, target]
        start = time.perf_counter()
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        seconds = time.perf_counter() - start
        return seconds, int(output.split()[-1]) * 1024 / 1e6, Path(target, "model.bin").stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--official-python", default=sys.executable)
    arguments = parser.parse_args()
    source = fetch(arguments.model)
    contenders = {
        "official, int8": (arguments.official_python, OFFICIAL),
        "Wordlathe, int8": (sys.executable, OURS.format(precision="int8")),
        "Wordlathe, source": (sys.executable, OURS.format(precision="source")),
    }
    rounds = [{name: measure(*how, source) for name, how in contenders.items()} for _ in range(3)]
    medians = {
        name: [statistics.median(run[name][i] for run in rounds) for i in range(3)] for name in contenders
    }
    official_seconds, official_peak, _ = medians["official, int8"]
    for name, (seconds, peak, size) in medians.items():
        print(
            f"{name}: {seconds:.1f} s ({official_seconds / seconds:.1f}x the speed), "
            f"peak {peak:.0f} MB ({peak / official_peak:.2f}x), output {size:.0f} MB"
        )


if __name__ == "__main__":
    main()

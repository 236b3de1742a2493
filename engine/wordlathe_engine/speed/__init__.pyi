from .bench import SAMPLES, Figure, run_bench
from .optimize import BUDGET_S, Optimized, find_fastest

__all__ = ["BUDGET_S", "SAMPLES", "Figure", "Optimized", "find_fastest", "run_bench"]

from . import export, stored
from .axes import (
    CHAT,
    DERIVED,
    FORMAT,
    FREE,
    MODEL,
    PRESET,
    SYSTEM,
    TEMPLATE,
    Axis,
    letter,
    parse_axis,
    text_or_file,
    typed_form,
)
from .cases import MAX_FILE_BYTES, CaseTable, pasted_rows, read_case_table
from .checks import CHECKS, DEFAULT_MIN_CHRF, Check, CheckKind
from .leaderboard import OTHER, Standing, answers, conclusion, confusion, field_counts, standings
from .metrics import METRICS, show_metric
from .outcome import SearchOutcome, outcome_of, search_standings
from .plan import SweepPlan
from .reuse import reusable_runs
from .running import CellEnded, CellText, Loading, exact_prompt, run_sweep
from .search import SearchEvent, run_search
from .search_space import (
    DEFAULT_BUDGET_S,
    MAX_BUDGET_S,
    Suggestion,
    as_search,
    check_budget,
    split,
    suggestions,
)
from .sweep import MAX_CELLS, Cell, Setting, Sweep
from .table import Result, ResultTable, SearchState, Summary

__all__ = [
    "CHAT",
    "CHECKS",
    "DEFAULT_BUDGET_S",
    "DEFAULT_MIN_CHRF",
    "DERIVED",
    "FORMAT",
    "FREE",
    "MAX_BUDGET_S",
    "MAX_CELLS",
    "MAX_FILE_BYTES",
    "METRICS",
    "MODEL",
    "OTHER",
    "PRESET",
    "SYSTEM",
    "TEMPLATE",
    "Axis",
    "CaseTable",
    "Cell",
    "CellEnded",
    "CellText",
    "Check",
    "CheckKind",
    "Loading",
    "Result",
    "ResultTable",
    "SearchEvent",
    "SearchOutcome",
    "SearchState",
    "Setting",
    "Standing",
    "Suggestion",
    "Summary",
    "Sweep",
    "SweepPlan",
    "answers",
    "as_search",
    "check_budget",
    "conclusion",
    "confusion",
    "exact_prompt",
    "export",
    "field_counts",
    "letter",
    "outcome_of",
    "parse_axis",
    "pasted_rows",
    "read_case_table",
    "reusable_runs",
    "run_search",
    "run_sweep",
    "search_standings",
    "show_metric",
    "split",
    "standings",
    "stored",
    "suggestions",
    "text_or_file",
    "typed_form",
]

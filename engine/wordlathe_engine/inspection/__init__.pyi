from .alignment import Positions, Tokens, align
from .grouping import GROUPING_WINDOW, group_words
from .lexicon import PIECE_COLUMNS, Lexicon
from .merges import LONGEST_WORD, MergeStep
from .opening import model_lexicon, open_lexicon
from .scored_text import Score, Word
from .scoring import SCORING_WINDOW, Scoring, rank, score_text, shares
from .tree import CAVEAT, Drawing, Nested, PhraseTree, to_svg
from .words import Span, sentences

__all__ = [
    "CAVEAT",
    "GROUPING_WINDOW",
    "LONGEST_WORD",
    "PIECE_COLUMNS",
    "SCORING_WINDOW",
    "Drawing",
    "Lexicon",
    "MergeStep",
    "Nested",
    "PhraseTree",
    "Positions",
    "Score",
    "Scoring",
    "Span",
    "Tokens",
    "Word",
    "align",
    "group_words",
    "model_lexicon",
    "open_lexicon",
    "rank",
    "score_text",
    "sentences",
    "shares",
    "to_svg",
]

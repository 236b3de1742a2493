from .formats import MAX_FORMAT_CHARACTERS, BadFormat, schema_grammar
from .request import Candidates

__all__ = ["MAX_FORMAT_CHARACTERS", "BadFormat", "Candidates", "schema_grammar"]

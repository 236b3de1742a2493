from collections.abc import Sequence
from dataclasses import dataclass, field

from wordlathe_engine.options import Values
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.tools import Toolset


@dataclass(frozen=True)
class Request:
    prompt: str | Sequence[Message]
    """Text to continue (for an encoder-decoder model, the source), or a chat to reply to."""
    options: Values = field(default_factory=dict)
    """Only what differs from the model's defaults."""
    continued: str | Sequence[int] = ()
    """The start of the result, to carry on from. An earlier run's ids repeat it exactly; text is encoded."""
    chat_template: str = ""
    """Jinja source to use instead of the model's own."""
    prompt_ids: Sequence[int] = ()
    """Tokens to read in place of the usual encoding of a text `prompt`."""
    keeps_log_probs: bool = False
    """Those of streamed tokens, whatever the options say. They cost next to nothing."""
    reports_reading: bool = False
    """Whether to yield `Reading` while the prompt is read, where the back end can tell."""
    sample: int = 0
    """Tells apart several draws from one prompt with one seed."""
    grammar: str = ""
    """A Lark grammar, in llguidance's dialect, that the result must follow."""
    toolset: Toolset = field(default_factory=Toolset)
    """What the reply to a chat may call."""
    keeps_all_turns: bool = False
    """Refuse a chat that does not fit the context, instead of leaving out its oldest turns."""

from dataclasses import dataclass

from wordlathe_engine.backends.interface import BackendName
from wordlathe_engine.models.model import Model
from wordlathe_engine.options import Situation, Values
from wordlathe_engine.text.profile import TextProfile

# For models that state no limit. Attention's memory grows with the square of the length.
_ASSUMED_CONTEXT = {"decoder": 32_768, "encoder-decoder": 8_192}


@dataclass(frozen=True)
class LoadedModel:
    """What is really in use. It never changes, so any thread may read it."""

    model: Model
    text: TextProfile
    settings: Values
    """The load options as they were asked for."""
    device: str
    compute_type: str
    threads: int
    has_vmap: bool
    notes: list[str]
    backend: BackendName
    tokens_in_memory: int
    """The most that this computer can hold for it."""

    @property
    def is_decoder(self) -> bool:
        return self.model.kind == "decoder"

    @property
    def context_length(self) -> int:
        return min(self.model.context_length or _ASSUMED_CONTEXT[self.model.kind], self.tokens_in_memory)

    def situation(self, several_prompts: bool = False) -> Situation:
        return Situation(
            self.model.kind, self.text, self.device, self.has_vmap, several_prompts, backend=self.backend
        )

"""How far a model's int8 conversion strays from its source weights."""

from dataclasses import dataclass
from importlib.resources import files

MAX_PERPLEXITY_RISE = 0.02
# The rise to expect is about the mean KL, which a short passage measures with far less noise.
MAX_MEAN_KL = 0.02


@dataclass(frozen=True)
class Quality:
    mean_kl: float
    """From float32's next-token distribution to int8's, in nats."""
    top_token_agreement: float
    """From 0 to 1."""
    source_perplexity: float
    int8_perplexity: float
    tokens: int

    @property
    def perplexity_rise(self) -> float:
        return self.int8_perplexity / self.source_perplexity - 1

    @property
    def acceptable(self) -> bool:
        return self.perplexity_rise <= MAX_PERPLEXITY_RISE and self.mean_kl <= MAX_MEAN_KL

    @property
    def summary(self) -> str:
        verdict = "int8 is faithful to this model" if self.acceptable else "int8 changes this model too much"
        return (
            f"{verdict}. Over {self.tokens:,} tokens it chose the same next token as the source weights "
            f"{self.top_token_agreement:.0%} of the time. Perplexity went from {self.source_perplexity:.2f} "
            f"to {self.int8_perplexity:.2f} ({self.perplexity_rise:+.1%}; the limit is "
            f"{MAX_PERPLEXITY_RISE:+.0%}) and the mean KL divergence was {self.mean_kl:.4f} "
            f"(the limit is {MAX_MEAN_KL})."
        )


def passage() -> str:
    """The built-in page of prose."""
    return files("wordlathe_resources").joinpath("quality", "passage.txt").read_text(encoding="utf-8")

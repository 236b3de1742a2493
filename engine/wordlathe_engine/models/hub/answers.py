"""What the Hub can answer: a model that a search found, or a failure."""

from dataclasses import dataclass

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.sizes import fits


class HubError(WordlatheError):
    """The Hub could not be asked or did not oblige, so a copy on this computer may stand in."""


@dataclass(frozen=True)
class Hit:
    name: str
    task: str | None
    parameters: int | None
    licence: str | None
    downloads: int
    gated: bool
    problem: str
    """Why the model cannot be used, where the listing shows it. `Library.plan` has the last word."""

    @property
    def remark(self) -> str:
        too_large = self.parameters and not fits(self.parameters)
        remarks = (self.problem, "too large" if too_large else "", "gated" if self.gated else "")
        return ", ".join(filter(None, remarks))


def not_here(name: str) -> HubError:
    return HubError(
        f"The files needed for {name} are not on this computer.",
        f"Fetch them with `wordlathe models pull {name}`.",
    )

"""A prompt, and every version of what the model wrote after it."""

from dataclasses import dataclass, field
from typing import Any

from wordlathe_app.desktop.widgets.text_edit import as_stored
from wordlathe_engine.history.records import Part, new_id
from wordlathe_engine.tasks.take import Take


@dataclass(eq=False)
class Version:
    take: Take = field(default_factory=Take)
    origin: Take = field(default_factory=Take)
    """What its latest run began from, and so where Regenerate goes back to."""
    run: str | None = None
    id: str = field(default_factory=new_id)


@dataclass
class Passage:
    prompt: str = ""
    inline: bool = True
    """The result carries on in the editor. Otherwise it stands below the prompt, which is a source."""
    versions: list[Version] = field(default_factory=list)
    id: str = field(default_factory=new_id)

    def editor_text(self, take: Take) -> str:
        return self.prompt + as_stored(take.text) if self.inline else self.prompt

    def version_showing(self, editor_text: str) -> Version | None:
        return next(
            (each for each in reversed(self.versions) if self.editor_text(each.take) == editor_text), None
        )

    def prompt_part(self) -> Part:
        return Part("prompt", self.prompt, details={"inline": self.inline}, id=self.id)

    def part(self, version: Version) -> Part:
        details: dict[str, Any] = {"origin": [len(version.origin.text), len(version.origin.tokens)]}
        # Tokens are known only once a run has ended, and are too many to rewrite on every frame before that.
        details |= version.take.details() if version.take.stop_reason else {}
        return Part("assistant", version.take.text, self.id, version.run, details, version.id)

    @classmethod
    def from_parts(cls, id: object, parts: list[Part]) -> "Passage":
        prompt = next((part for part in parts if part.id == id), None)
        if prompt is None:
            return cls()
        versions = []
        for part in (part for part in parts if part.parent == id):
            take, (characters, tokens) = (
                Take.from_details(part.text, part.details),
                part.details.get("origin", (0, 0)),
            )
            origin = Take(take.text[:characters], take.tokens[:tokens], take.model, "cancelled")
            versions.append(Version(take, origin, part.run, part.id))
        return cls(prompt.text, prompt.details.get("inline", True), versions, prompt.id)

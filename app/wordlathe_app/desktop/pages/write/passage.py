"""A prompt, and every version of what the model wrote after it."""

from dataclasses import dataclass, field
from typing import Any

from wordlathe_app.desktop.continuations import ReplyDetails, stored_continuation
from wordlathe_app.desktop.widgets.text_edit import as_stored
from wordlathe_engine.history import Part, new_id
from wordlathe_engine.records import Count, convert
from wordlathe_engine.tasks import Continuation


@dataclass(frozen=True)
class _PromptDetails:
    inline: bool = True
    model: str = ""
    ids: list[Count] = field(default_factory=list)


@dataclass(eq=False)
class Version:
    continuation: Continuation = field(default_factory=Continuation)
    origin: Continuation = field(default_factory=Continuation)
    """What its latest run began from, and so where Regenerate goes back to."""
    run: str | None = None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class WritePlan:
    """What a run is for. Nothing on the page changes until the run has really begun."""

    prompt: str = ""
    origin: Continuation = field(default_factory=Continuation)
    into: Version | None = None
    """The version to write into, rather than a new one."""
    compare_with: Continuation | None = None
    replaced: Version | None = None
    """The edited text that it writes over, which stays as a version."""


@dataclass
class Passage:
    prompt: str = ""
    inline: bool = True
    """The result carries on in the editor. Otherwise it stands below the prompt, which is a source."""
    versions: list[Version] = field(default_factory=list)
    id: str = field(default_factory=new_id)
    model: str = ""
    prompt_ids: list[int] = field(default_factory=list)
    """What `model` read in a run from elsewhere. Its text alone cannot tell markers from look-alikes."""

    def editor_text(self, continuation: Continuation) -> str:
        return self.prompt + as_stored(continuation.text) if self.inline else self.prompt

    def version_showing(self, editor_text: str) -> Version | None:
        return next(
            (each for each in reversed(self.versions) if self.editor_text(each.continuation) == editor_text),
            None,
        )

    def prompt_part(self) -> Part:
        exact = {"model": self.model, "ids": self.prompt_ids} if self.prompt_ids else {}
        return Part("prompt", self.prompt, details={"inline": self.inline, **exact}, id=self.id)

    def part(self, version: Version) -> Part:
        details: dict[str, Any] = {"origin": [len(version.origin.text), len(version.origin.tokens)]}
        # Tokens are known only once a run has ended, and are too many to rewrite on every frame before that.
        details |= version.continuation.details() if version.continuation.stop_reason else {}
        return Part("assistant", version.continuation.text, self.id, version.run, details, version.id)

    @classmethod
    def from_parts(cls, id: str | None, parts: list[Part]) -> Passage:
        prompt = next((part for part in parts if part.id == id), None)
        if prompt is None:
            return cls()
        versions = []
        for part in (part for part in parts if part.parent == id):
            continuation, (characters, tokens) = stored_continuation(part), ReplyDetails.of(part).origin
            origin = Continuation(
                continuation.text[:characters], continuation.tokens[:tokens], continuation.model, "cancelled"
            )
            versions.append(Version(continuation, origin, part.run, part.id))
        details = convert(prompt.details, _PromptDetails, "A prompt")
        return cls(prompt.text, details.inline, versions, prompt.id, details.model, details.ids)

"""What a client may name as its model: an installed model or a preset, and never a path or a download."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path

from wordlathe_app.server.errors import ApiError
from wordlathe_engine.models import Library
from wordlathe_engine.options import Preset, Presets

_LIST_KEPT_S = 2


@dataclass(frozen=True)
class Offer:
    id: str
    model: str
    """Its name in the library."""
    preset: Preset | None = None


def list_offers(installed: list[str], presets: list[Preset], default: str) -> list[Offer]:
    """A preset with no model of its own runs on `default`. An id that is taken gets a number."""
    names = {name.casefold(): name for name in installed}
    wanted = [(Path(name).name if Path(name).is_absolute() else name, name, None) for name in installed]
    tuned = [(preset.name, names.get((preset.model or default).casefold()), preset) for preset in presets]
    offers: dict[str, Offer] = {}
    for name, model, preset in (*wanted, *tuned):
        id, number = name, 1
        while id.casefold() in offers:
            id = f"{name} {(number := number + 1)}"
        if model:
            offers[id.casefold()] = Offer(id, model, preset)
    return list(offers.values())


class Offers:
    def __init__(self, library: Library, default: str) -> None:
        self._library, self._default = library, default
        self._installed: list[str] = []
        self._read_at = -float("inf")
        self._reading = threading.Lock()

    def all(self) -> list[Offer]:
        return list_offers(self._names(), Presets().all()[0], self._default)

    def find(self, id: str) -> Offer:
        """With no `id`, the default model. A model comes with the options of its default preset."""
        models, key = list_offers(self._names(), [], self._default), id.casefold()
        if id:
            found = (
                [offer for offer in models if offer.id.casefold() == key]
                or [offer for offer in self.all() if offer.id.casefold() == key]
                or [offer for offer in models if offer.id.casefold().partition("/")[2] == key]
            )
        else:
            found = [offer for offer in models if offer.model == self._default]
        if len(found) != 1:
            cause = (
                f"{id!r:.100} is not an installed model, or a preset that has one." if id else "Name a model."
            )
            raise ApiError(
                f"{cause} GET /v1/models lists them.", "model", 404 if id else 400, "model_not_found"
            )
        (offer,) = found
        usual = None if offer.preset else Presets().default_for(offer.model)
        return Offer(offer.id, offer.model, Preset(usual.name, usual.options)) if usual else offer

    def _names(self) -> list[str]:
        # Listing the library measures every model's folder, which is too slow for each request.
        with self._reading:
            if time.monotonic() - self._read_at > _LIST_KEPT_S:
                self._installed = [model.name for model in self._library.installed()]
                self._read_at = time.monotonic()
            return self._installed

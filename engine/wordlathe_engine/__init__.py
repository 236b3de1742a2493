"""Local text generation, with no Qt. docs/python-api.md has an example."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""The child process in which CTranslate2 runs a model, and the parent's handle on it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

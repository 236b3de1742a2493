"""Documents in a chat: reading them, and choosing what the model gets to see."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

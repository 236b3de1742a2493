"""How tokens are chosen, as functions of logits. The back ends draw with them, and the lens explains."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

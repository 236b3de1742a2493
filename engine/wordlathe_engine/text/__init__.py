"""Between text and tokens: tokenizers, streaming, stop strings and chat templates."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

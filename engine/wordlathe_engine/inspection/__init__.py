"""Looking into a text: its tokens, how likely the model finds it, and how the model groups its words."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""What the engine can do with a loaded model. A task takes a request and yields events."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

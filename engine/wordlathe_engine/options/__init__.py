"""Every option, declared once. The panel, the flags, presets and the docs all derive from `OPTIONS`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

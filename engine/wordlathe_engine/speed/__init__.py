"""Measuring a model's speed on this computer, and finding the settings that raise it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

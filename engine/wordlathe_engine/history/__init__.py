"""Every chat, document and run, in one SQLite file under the data folder."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

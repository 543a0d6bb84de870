"""An offline command recogniser that reads lips. `__init__.pyi` lists its Python API."""

import lazy_loader

# Each name is imported when it is first used, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

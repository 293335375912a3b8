"""Imports a library without the parts that regtool never calls. From Python 3.15, and only in the command."""

import sys
from importlib import import_module

# For each library, what its modules import only once they use it.
_LEFT_FOR_LATER = {"sklearn": "scipy", "bs4": "bs4.css", "joblib": "joblib"}

_allowed = False


def allow() -> None:
    """The mode of imports is the whole process's, so someone else's program is left alone."""
    global _allowed
    _allowed = True


def import_lightly(module: str) -> None:
    if sys.version_info >= (3, 15) and _allowed and module not in sys.modules:
        library = module.partition(".")[0]
        mode, chooser = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
        later = _LEFT_FOR_LATER[library]
        sys.set_lazy_imports_filter(lambda by, name, _: str(by).startswith(library) and name.startswith(later))
        sys.set_lazy_imports("all")
        try:
            import_module(module)
        finally:
            sys.set_lazy_imports(mode)
            sys.set_lazy_imports_filter(chooser)
    import_module(module)

"""Errors for the names that a stand-in for another library leaves out, however they are asked for."""

import sys
from collections.abc import Callable, Sequence
from opcode import opmap
from typing import NoReturn

_offered: dict[str, Sequence[str]] = {}


def _explanation(module: str, name: str) -> str:
    return (
        f"{module} has no {name!r}. It stands in for a part of {module.removeprefix('melstream.')}, and leaves out the "
        f"rest on purpose. It has: {', '.join(sorted(_offered[module], key=str.lower))}"
    )


class _LastFinder:
    """Python asks this only for a module that no other finder has, as in `import melstream.librosa.display`."""

    @staticmethod
    def find_spec(fullname: str, path: object = None, target: object = None) -> None:
        package, _, name = fullname.rpartition(".")
        if package in _offered:
            raise ModuleNotFoundError(_explanation(package, name), name=fullname)


sys.meta_path.append(_LastFinder)


def refusal(module: str, names: Sequence[str]) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a module that offers only `names`."""
    _offered[module] = names

    def refuse(name: str) -> NoReturn:
        # `from module import name` would replace the message of an AttributeError, which hasattr needs.
        caller = sys._getframe().f_back
        is_import = caller is not None and caller.f_code.co_code[caller.f_lasti] == opmap["IMPORT_FROM"]
        raise (ImportError if is_import else AttributeError)(_explanation(module, name))

    return refuse

"""Makes mypy check the presets and choices that a program spells out:  plugins = ["melstream.mypy_plugin"]

No annotation can do this. A parameter that takes any str, as these must, also takes every misspelt literal.

It checks the words given to Extractor, its `load` and `from_pretrained`, `melstream.load`, `iter_samples`, `resample`,
Frontend and the classes for lhotse. It does not check subclasses, or text that is given to a switch or to `channel`.
For your own variables, `melstream.Preset` is the type of a preset's name, and `melstream.Options` that of a dict of
options.
"""

import difflib
from collections.abc import Callable, Collection

from mypy.errorcodes import ARG_TYPE
from mypy.plugin import FunctionContext, MethodContext, Plugin
from mypy.types import LiteralType, Type, get_proper_type

from ._options import options, presets, words_of

_CALLS = {
    "melstream._audio.iter_samples",
    "melstream._audio.load",
    "melstream._audio.resample",
    "melstream._extractor.Extractor",
    "melstream._extractor.Extractor.from_pretrained",
    "melstream._extractor.Extractor.load",
    "melstream.lhotse.MelstreamConfig",
    "melstream.lhotse.MelstreamExtractor",
    "melstream.torch._frontend.Frontend",
}
_WORDS: dict[str | None, Collection[str]] = {
    "preset": presets(),
    **{name: words_of(name) for name, option in options().items() if option.kind == "choice"},
}


def _known_text(argument: Type) -> str | None:
    """The value of a string literal, or of a Final name for one. For an enum's member, mypy knows only its name."""
    proper = get_proper_type(argument)
    literal = getattr(proper, "last_known_value", proper)
    if isinstance(literal, LiteralType) and literal.fallback.type.fullname == "builtins.str":
        return str(literal.value)
    return None


def _check_call(call: FunctionContext | MethodContext) -> Type:
    for i, parameter in enumerate(call.callee_arg_names):
        for keyword, argument, place in zip(call.arg_names[i], call.arg_types[i], call.args[i], strict=True):
            name, text = keyword or parameter, _known_text(argument)
            if name not in _WORDS or text is None:
                continue
            if (text if name == "preset" else text.lower()) not in _WORDS[name]:  # Choices may be in any case.
                near = difflib.get_close_matches(text.lower(), _WORDS[name], 1)
                advice = f'; did you mean "{near[0]}"?' if near else ""
                call.api.fail(f'There is no {name} "{text}"{advice}', place, code=ARG_TYPE)
    return call.default_return_type


class _Plugin(Plugin):
    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        return _check_call if fullname in _CALLS else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        return _check_call if fullname in _CALLS else None


def plugin(version: str) -> type[Plugin]:
    return _Plugin

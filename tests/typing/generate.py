"""Writes python/melstream/_types.py from the installed library's tables:  python tests/typing/generate.py"""

import json
from pathlib import Path

import melstream
from melstream._options import _PEERS_VALUES, words_of

TYPES = Path(__file__).parents[2] / "python/melstream/_types.py"

HEAD = '''"""The presets and options as types. tests/typing/generate.py writes this file from the library's tables."""

import sys
from collections import defaultdict
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from ._options import Value

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:
    Unpack = defaultdict(lambda: Any)

# fmt: off
'''
PLAIN = {"switch": ["bool"], "integer": ["int"], "real": ["float"], "choice": []}


def field(name, plain):
    words = [word if not word.isdigit() else int(word) for word in words_of(name)]
    parts = [f"Literal{json.dumps(words)}"] * bool(words) + plain + ["None"] * ((name, None) in _PEERS_VALUES)
    line = f"    {name}: {' | '.join(parts)}"
    return line + "  # noqa: E501" * (len(line) > 120) + "\n"


def text():
    options = melstream.options().items()
    return "".join(
        [
            HEAD,
            "Preset: TypeAlias = Literal[\n",
            *(f'    "{name}",\n' for name in melstream.presets()),
            "]\n\n\nclass Options(TypedDict, total=False):\n",
            '    """Options for `Extractor(**options)`, each with its exact type."""\n\n',
            *(field(name, PLAIN[option.kind]) for name, option in options),
            "\n\nclass Keywords(TypedDict, total=False):\n",
            '    """What Extractor takes. A value may be text or come from `settings`, so its type is wide."""\n\n',
            *(field(name, ["Value"]) for name, _ in options),
        ]
    )


if __name__ == "__main__":
    TYPES.write_text(text())

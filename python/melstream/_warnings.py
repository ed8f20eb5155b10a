"""The library's warning flags as Python warnings. Each function is called directly from a public one."""

import sys
import warnings

from . import _native
from ._request import Outcome, Request, doubt_of

_USER_LEVEL = 3


class AudioWarning(UserWarning):
    """Audio was cut off, gave no frame, or was read in spite of damage or of doubtful labels."""


def warn_of_flags(flags: int) -> None:
    # Python remembers every text that it has shown, so these must not vary with the clip.
    if flags & _native.WARN_CUT:
        message = "a clip is longer than clip_samples or out_frames allow, and its end was left out"
        warnings.warn(message, AudioWarning, stacklevel=_USER_LEVEL)
    if flags & _native.WARN_NO_FRAMES:
        message = "a clip is empty or too short to give a frame, or ends before the part asked for"
        warnings.warn(message, AudioWarning, stacklevel=_USER_LEVEL)


def warn_of_cut_stream() -> None:
    _warn_every_time(
        "a stream is longer than clip_samples or out_frames allow, and its end is left out: it gives no further "
        "frames, so start another, or use Extractor.rolling"
    )


def warn_of_part_of_sample() -> None:
    warnings.warn("a raw stream ends within a sample, whose bytes were left out", AudioWarning, stacklevel=_USER_LEVEL)


def warn_of_reading(request: Request, outcome: Outcome) -> None:
    if not outcome.warnings:
        return
    doubt = doubt_of(request, outcome._replace(warnings=outcome.warnings & _native.WARN_SHORT))
    for text in filter(None, (outcome.damage, doubt)):
        _warn_every_time(text)


def _warn_every_time(text: str) -> None:
    """With no registry, Python shows a text again, and does not keep a copy for every damaged file in a corpus."""
    caller = sys._getframe(_USER_LEVEL)
    module = caller.f_globals.get("__name__", "<unknown>")
    warnings.warn_explicit(text, AudioWarning, caller.f_code.co_filename, caller.f_lineno, module)

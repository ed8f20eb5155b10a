"""transformers' feature extractors, computing with melstream.

    processor = melstream.transformers.wrap(AutoProcessor.from_pretrained("openai/whisper-tiny"))

A wrapped extractor is an instance of a subclass that replaces one private method, the one that turns samples into
features. Padding, masks and saving are inherited. The subclass keeps no state of its own.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeVar, cast

import numpy as np
import transformers

from ._hooks import HOOKS, Hook, Inexpressible

__all__ = ["Wrapped", "wrap"]

_Object = TypeVar("_Object")

# In any of the classes' logarithms. A rare band that holds next to nothing magnifies rounding, so one value in 200
# may be off by 100 times as much.
_TOLERANCE = 5e-4


class Wrapped:
    """A base class of every extractor that `wrap` returns."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        # The subclass has its original's name, under which pickle would find the wrong class.
        return _new_wrapped, (type(self).__bases__[-1],), vars(self)


def wrap(obj: _Object) -> _Object:
    """A copy of a feature extractor, or of a processor that holds one, that computes its features with melstream.

    The keys, shapes, masks and padding stay transformers' own, for batches and for long audio. The copy can be pickled,
    so it works in `datasets.map(num_proc=2)` and in a data loader's workers. `save_pretrained` writes the same files as
    before. `isinstance(extractor, Wrapped)` tells whether an extractor is wrapped.

    A release of transformers may change the private method, so this first runs both versions on a short signal. It
    serves GraniteSpeech5 and the classes of `Extractor.from_pretrained`, except UnivNet, NeuCodec, Xcodec2 and Inkling.

    A call that melstream cannot reproduce goes to the original method, so it works but is no faster. That happens with
    random dither, a `device` other than the CPU, integer samples, samples that are not finite or need a gradient, and a
    clip no longer than one FFT.

    Raises:
        TypeError: melstream does not serve that class.
        RuntimeError: on a short signal, melstream's features differ from those of the object itself.
    """
    if isinstance(obj, Wrapped):
        return obj
    if isinstance(obj, transformers.FeatureExtractionMixin):
        _compare(obj)
        original: type = type(obj)
        return cast(_Object, _recast(obj, _wrapped_class(original)))
    parts = vars(obj) if isinstance(obj, transformers.ProcessorMixin) else {}
    wrapped = {
        name: wrap(part) for name, part in parts.items() if isinstance(part, transformers.SequenceFeatureExtractor)
    }
    if not wrapped:
        raise TypeError(f"wrap takes a feature extractor for audio, or a processor with one, not {type(obj).__name__}")
    processor = copy.copy(obj)
    vars(processor).update(wrapped)
    return processor


def _hooks_of(original: type) -> dict[str, Hook]:
    for base in original.__mro__:
        hooks = HOOKS.get(base.__name__.removesuffix("FeatureExtractor"))
        if hooks and base.__module__.startswith("transformers."):
            return hooks
    raise TypeError(f"melstream does not serve {original.__name__}; it serves {', '.join(sorted(HOOKS))}")


def _subclass(original: type, methods: dict[str, Any]) -> type:
    # save_pretrained writes the class's name, and for a model with code of its own it copies the class's module.
    names = {"__module__": original.__module__, "__qualname__": original.__qualname__, "__doc__": original.__doc__}
    return type(original.__name__, (Wrapped, original), names | methods)


def _recast(extractor: object, subclass: type) -> Any:
    recast: Any = object.__new__(subclass)
    vars(recast).update(vars(extractor))
    return recast


@functools.cache
def _wrapped_class(original: type) -> type:
    def method(name: str, hook: Hook) -> Callable[..., Any]:
        @functools.wraps(getattr(original, name))
        def compute(self: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return hook(self, *args, **kwargs)
            except Inexpressible:
                pass
            return getattr(original, name)(self, *args, **kwargs)

        return compute

    hooks = _hooks_of(original)
    return _subclass(original, {name: method(name, hook) for name, hook in hooks.items() if hasattr(original, name)})


def _new_wrapped(original: type) -> object:
    """Pickles name this function."""
    return object.__new__(_wrapped_class(original))


def _probe(extractor: Any) -> list[np.ndarray[Any, Any]]:
    """Two clips of unequal length: loud noise with an offset, quiet noise, silence, and loud noise to the end."""
    levels = np.repeat([0.3, 1e-3, 0, 0.1], max(extractor.sampling_rate // 8, getattr(extractor, "n_fft", 0), 2000))
    signal = (levels * np.random.default_rng(0).normal(0.2, 1, len(levels))).astype(np.float32)
    return [signal, signal[: len(signal) // 3 : -1] / 4]


def _difference(ours: Any, theirs: Any) -> float:
    """What counts against _TOLERANCE; infinite unless the two are of one type and shape."""
    if isinstance(ours, tuple) and isinstance(theirs, tuple) and len(ours) == len(theirs):
        return max(map(_difference, ours, theirs))
    if type(ours) is not type(theirs) or ours.shape != theirs.shape:
        return np.inf
    errors = np.abs(np.asarray(ours, float) - np.asarray(theirs, float))
    return float(max(np.quantile(errors, 0.995), errors.max() / 100) if np.isfinite(errors).all() else np.inf)


def _compare(extractor: Any) -> None:
    """Calls the extractor as its users do, and runs our hook beside its own method on whatever that is given."""
    original = type(extractor)
    differences: list[float] = []

    def spy(name: str, hook: Hook) -> Callable[..., Any]:
        def both(self: Any, *args: Any, **kwargs: Any) -> Any:
            theirs = getattr(original, name)(self, *copy.deepcopy(args), **kwargs)
            differences.append(_difference(hook(self, *args, **kwargs), theirs))
            return theirs

        return both

    hooks = _hooks_of(original)
    watched = _recast(extractor, _subclass(original, {name: spy(name, hook) for name, hook in hooks.items()}))
    watched.dither = 0.0
    release = f"{original.__name__} in transformers {transformers.__version__}"
    random_state = np.random.get_state()  # CLAP draws from it.
    try:
        _call(watched, _probe(extractor))
    except Exception as error:
        raise RuntimeError(f"melstream could not be compared with {release}: {error!r}") from error
    finally:
        np.random.set_state(random_state)
    if not differences:
        raise RuntimeError(f"{release} does not call {' or '.join(hooks)}, which melstream would replace")
    if (worst := max(differences)) > _TOLERANCE:
        how = f"by {worst:.2g} or more" if np.isfinite(worst) else "in type or shape, or one is not a number"
        raise RuntimeError(f"melstream's features differ from those of {release} {how}, so it was not wrapped")


def _call(extractor: Any, clips: list[np.ndarray[Any, Any]]) -> None:
    names = {base.__name__ for base in type(extractor).__mro__}
    if "GraniteSpeechFeatureExtractor" in names:
        extractor(clips)
    elif "SpeechT5FeatureExtractor" in names:
        extractor(audio_target=clips, sampling_rate=extractor.sampling_rate)
    else:
        extractor(clips, sampling_rate=extractor.sampling_rate, padding="longest", return_attention_mask=True)

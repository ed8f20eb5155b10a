"""Running requests, alone or as a batch: the files that they hold open, their threads, and which errors are raised."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Protocol, cast

from . import _native
from ._arrays import Array
from ._decoder import Decoder
from ._files import Origin, Reader, origin_of
from ._request import ArrayClip, Outcome, Request, describe


class Event(Protocol):
    def is_set(self) -> bool: ...


class NewArray:
    """Gives the library its arrays for one result, so that the last of them is NumPy's own and needs no copy."""

    def __init__(self, empty: Callable[[int, int], Array]) -> None:
        """`empty` takes the channels and the length."""
        self._empty = empty
        self._arrays: list[Array] = []

    def __call__(self, channels: int, length: int) -> Array:
        del self._arrays[:-1]  # The library still copies from the one before.
        self._arrays.append(self._empty(channels, length))
        return self._arrays[-1]

    def take(self, channels: int, length: int) -> Array:
        arrays, self._arrays = self._arrays, []
        return arrays[-1] if length else self._empty(channels, 0)


def _refuse_if_set(cancel: Event | None) -> Callable[[], bool] | None:
    """Gives what the extension is to ask from then on."""
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise TypeError(f"cancel must be a threading.Event, not {type(cancel).__name__}")
    if cancel is not None and cancel.is_set():
        raise _native.Cancelled("cancelled by the caller")
    return None if cancel is None else cancel.is_set


def _own_error(error: Exception, origin: object) -> Exception:
    """Of a file object that fails, the library knows only that it could not be read."""
    return origin.failure if isinstance(error, OSError) and isinstance(origin, Reader) and origin.failure else error


def _only_outcome(run: _native.Run, stop: Exception | None) -> Outcome:
    """A request that was refused, or cancelled before it began, has no outcome but the error that stopped the run."""
    (row,) = run.outcomes()
    return Outcome(stop) if row is None else Outcome._make(row)


def run_alone(
    plan: _native.Plan | None,
    decoder: Decoder,
    request: Request,
    array: NewArray | None,
    cancel: Event | None = None,
    opened: "Callable[[_native._Part], bool] | None" = None,
) -> Outcome:
    """Raises its error. If `opened` stops it, that is none."""
    is_cancelled, run = _refuse_if_set(cancel), None
    origin = origin_of(request.file, takes_arrivals=cancel is not None)
    try:
        run = _native.Run(plan, (describe(request, origin, plan, decoder, False),), False, is_cancelled, array, opened)
        outcome = _only_outcome(run, run.work())
    finally:
        if run:  # The collector of cycles cannot see into it, and a reader's error leads back to this frame.
            run.close()
        if isinstance(origin, Reader):
            origin.close()
    if outcome.error and not (opened and isinstance(outcome.error, _native.Cancelled)):
        raise _own_error(outcome.error, origin)
    return outcome


def run_chunks(
    plan: _native.Plan | None, decoder: Decoder, request: Request, array: NewArray, cancel: Event | None = None
) -> Generator[Outcome, None, None]:
    """The outcome of one chunk or block after another, without end. The file stays open until this is closed."""
    is_cancelled, origin = _refuse_if_set(cancel), origin_of(request.file, takes_arrivals=True)
    with ExitStack() as stack:
        if isinstance(origin, Reader):
            stack.callback(origin.close)
        run = _native.Run(plan, (describe(request, origin, plan, decoder, False),), False, is_cancelled, array, None)
        stack.callback(run.close)
        while not (outcome := _only_outcome(run, run.next_chunk())).error:
            yield outcome
            _refuse_if_set(cancel)
        raise _own_error(outcome.error, origin)


class Run:
    """A batch's requests, used in a `with` block. An exception in place of a request is an item that has failed."""

    def __init__(
        self,
        plan: _native.Plan | None,
        decoder: Decoder,
        requests: Sequence[Request | Exception],
        skip: bool,
        cancel: Event | None = None,
    ) -> None:
        self._skip = skip
        self._origins: dict[int, Origin] = {}  # one for each file, by which the library knows who reads the same
        self._outcomes: list[Outcome | None] = [None] * len(requests)
        self._running: dict[int, tuple[int, object]] = {}  # each request's place in the library's list, and its origin
        is_cancelled = _refuse_if_set(cancel)
        try:
            descriptions = tuple(self._describe(requests, plan, decoder, cancel is not None))
            self._native = _native.Run(plan, descriptions, skip, is_cancelled, None, None)
        except BaseException:
            self._close_readers()
            raise

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._native.close()
        finally:
            self._close_readers()

    def work(self, threads: int = 1) -> list[Outcome]:
        """Gives every outcome, or raises the first error that is not skipped."""
        threads = min(threads, len(self._running))
        stops = self._work_on_threads(threads) if threads > 1 else [self._native.work()]
        for (index, (_, origin)), row in zip(self._running.items(), self._native.outcomes(), strict=True):
            if row is not None:
                self._outcomes[index] = Outcome(_own_error(row[0], origin), *row[1:]) if row[0] else Outcome._make(row)
        if any(stops):
            raise self._cause(stops)
        return cast(list[Outcome], self._outcomes)

    def move(self, index: int, array: int, out: Array) -> None:
        """Moves a new array of the library's to the start of `out`, which is in C order."""
        if index in self._running:
            self._native.move(self._running[index][0], array, out)

    def _origin_of(self, request: Request, can_be_cancelled: bool) -> Origin | ArrayClip:
        if isinstance(request.audio, ArrayClip):
            return request.audio
        file = request.file
        if id(file) not in self._origins:
            self._origins[id(file)] = origin_of(file, takes_arrivals=can_be_cancelled)
        return self._origins[id(file)]

    def _describe(
        self,
        requests: Sequence[Request | Exception],
        plan: _native.Plan | None,
        decoder: Decoder,
        can_be_cancelled: bool,
    ) -> Iterator[tuple[Any, ...]]:
        for index, request in enumerate(requests):
            if isinstance(request, Exception):
                self._outcomes[index] = Outcome(request)
                continue
            try:
                origin = self._origin_of(request, can_be_cancelled)
                description = describe(request, origin, plan, decoder, can_be_cancelled)
            except (OSError, ValueError) as error:
                if not self._skip:
                    raise _noted(error, index) from None
                self._outcomes[index] = Outcome(error)
            else:
                self._running[index] = len(self._running), origin
                yield description

    def _close_readers(self) -> None:
        for origin in self._origins.values():
            if isinstance(origin, Reader):
                origin.close()

    def _work_on_threads(self, count: int) -> list[BaseException | None]:
        stops: list[BaseException | None] = []

        def share() -> None:
            try:
                stops.append(self._native.work())
            except BaseException as error:
                self._native.abandon()
                stops.insert(0, error)

        others = [threading.Thread(target=share, name=f"melstream_{number}") for number in range(1, count)]
        try:
            for thread in others:
                thread.start()
            stops.append(self._native.work())
            for thread in others:
                thread.join()
        except BaseException:
            self._native.abandon()
            for thread in filter(threading.Thread.is_alive, others):
                thread.join()
            raise
        return stops

    def _cause(self, stops: Sequence[BaseException | None]) -> BaseException:
        """One thread's error cancels the others, so a cancellation is the cause only if nothing else is."""
        for index, outcome in enumerate(self._outcomes):
            error = outcome and outcome.error
            is_skipped = self._skip and outcome is not None and outcome.is_inputs_fault
            if error and not is_skipped and not isinstance(error, _native.Cancelled):
                return _noted(error, index)
        return min(filter(None, stops), key=lambda stop: isinstance(stop, _native.Cancelled))


def add_note(error: Exception, text: str) -> None:
    if hasattr(error, "add_note"):  # since Python 3.11
        error.add_note(text)


def _noted(error: Exception, index: int) -> Exception:
    add_note(error, f"in item {index} of the batch")
    return error

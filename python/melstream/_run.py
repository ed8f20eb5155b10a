"""Running requests: the files that they hold open, their threads, and which errors are raised."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from . import _native
from ._arrays import Array
from ._decoder import Decoder
from ._files import Origin, Reader, innermost, origin_of
from ._request import Outcome, Request, describe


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


class Run:
    """A list of requests, used in a `with` block. An exception in place of a request is an item that has failed."""

    def __init__(
        self,
        plan: _native.Plan | None,
        decoder: Decoder,
        requests: Sequence[Request | Exception],
        *,
        skip: bool = False,
        cancel: Event | None = None,
        is_batch: bool = False,
        allocate: NewArray | None = None,
        opened: "Callable[[_native._Part], bool] | None" = None,
    ) -> None:
        self._skip, self._cancel, self._is_batch = skip, cancel, is_batch
        self._origins: dict[int, Origin] = {}
        self._readers: dict[int, Reader] = {}  # by the request's index
        self._refused: dict[int, Outcome] = {}
        self._places: dict[int, int] = {}  # of each request in the library's list
        self._count = len(requests)
        rate = int(plan.option("sample_rate")) if plan and cancel is not None else 0
        try:
            if cancel is not None and cancel.is_set():
                raise _native.Cancelled("cancelled by the caller")
            descriptions = tuple(self._describe_all(requests, decoder, rate))
            is_cancelled = None if cancel is None else cancel.is_set
            self._native = _native.Run(plan, descriptions, skip, is_cancelled, allocate, opened)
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
        if threads == 1 or len(self._places) < 2:
            return self._outcomes([self._native.work()])
        return self._outcomes(self._work_on_threads(min(threads, len(self._places))))

    def next_chunk(self) -> Outcome:
        return self._outcomes([self._native.next_chunk()])[0]

    def outcome_so_far(self) -> Outcome:
        """Of a single request that `opened` has stopped."""
        return Outcome(*self._native.outcomes()[0] or (None,))

    def move(self, index: int, array: int, out: Array) -> None:
        """Moves a new array of the library's to the start of `out`, which is in C order."""
        if index in self._places:
            self._native.move(self._places[index], array, out)

    def _origin_of(self, file: Any) -> Origin:
        """One for each file, by which the library knows the requests that read the same."""
        file = innermost(file)
        if id(file) not in self._origins:
            self._origins[id(file)] = origin_of(file)
        return self._origins[id(file)]

    def _describe_all(
        self, requests: Sequence[Request | Exception], decoder: Decoder, rate: int
    ) -> Iterator[tuple[Any, ...]]:
        for index, request in enumerate(requests):
            if isinstance(request, Exception):
                self._refused[index] = Outcome(request)
                continue
            try:
                description = describe(request, decoder, self._origin_of, rate, self._cancel is not None)
            except (OSError, ValueError) as error:
                if not self._skip:
                    raise self._noted(error, index) from None
                self._refused[index] = Outcome(error)
                continue
            self._places[index] = len(self._places)
            if isinstance(content := description[0][2], Reader):
                self._readers[index] = content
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

    def _outcomes(self, stops: Sequence[BaseException | None]) -> list[Outcome]:
        """`stops` are the errors that ended the threads' work."""
        rows = self._native.outcomes()
        outcomes = dict(self._refused)
        for index, place in self._places.items():
            if (row := rows[place]) is not None:
                outcomes[index] = outcome = Outcome(*row)
                if isinstance(outcome.error, OSError) and index in self._readers and self._readers[index].failure:
                    outcomes[index] = outcome._replace(error=self._readers[index].failure)
        if any(stops):
            raise self._cause(stops, outcomes)
        return [outcomes[index] for index in range(self._count)]

    def _cause(self, stops: Sequence[BaseException | None], outcomes: dict[int, Outcome]) -> BaseException:
        """One thread's error cancels the others, so a cancellation is the cause only if nothing else is."""
        for index, (error, is_inputs_fault, *_) in sorted(outcomes.items()):
            if error and not isinstance(error, _native.Cancelled) and not (self._skip and is_inputs_fault):
                return self._noted(error, index)
        return min(filter(None, stops), key=lambda stop: isinstance(stop, _native.Cancelled))

    def _noted(self, error: Exception, index: int) -> Exception:
        if self._is_batch and hasattr(error, "add_note"):  # since Python 3.11
            error.add_note(f"in item {index} of the batch")
        return error

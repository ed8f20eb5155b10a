"""Where a loader stands, and whether a saved state belongs to it."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._extractor import Extractor
from ..augment import _Step

_VERSION = 1
_DAMAGED = "this is not the state_dict of a melstream.Loader, or it is damaged"

# A larger data set is known by all its durations, and this many of its ids.
_MOST_IDS = 4096


def fingerprint(value: object) -> int:
    """The same on every machine and in every release. Paths are no part of it, so that data may move."""
    return zlib.crc32(json.dumps(value, default=_as_plain, sort_keys=True).encode())


def _as_plain(value: object) -> Any:
    if isinstance(value, Dataset):
        ids = value.ids[:: len(value) // _MOST_IDS + 1]
        return [len(value), zlib.crc32(np.ascontiguousarray(value.durations).data), ids]
    if isinstance(value, Extractor):
        # The file leaves out later options while they are at their defaults.
        settings = json.loads(value._engine.plan.json(""))
        return [settings["options"], settings["table_values"]]
    assert isinstance(value, _Step)
    return [type(value).__name__, value._settings()]


class Position:
    """The next batch of a loader. A pass that has begun is not taken up again, unless a saved state says so."""

    def __init__(self) -> None:
        self.epoch = self.step = 0
        self.world_size: int | None = None  # that a loaded step counts for, until a pass has begun
        self.is_left = False  # its pass is over, perhaps early
        self._is_waiting = True  # for the next pass to begin here

    def at_epoch(self, epoch: int) -> "Position":
        """Frameworks set the epoch of a state that they have just loaded, which must not undo it."""
        position = Position()
        position.epoch = epoch
        if self.world_size is not None and epoch == self.epoch:
            position.step, position.world_size = self.step, self.world_size
        return position

    def begin_pass(self) -> "Position":
        """Gives the position of the new pass, which takes this one's place."""
        begun = Position()
        begun.epoch, begun.step = (self.epoch, self.step) if self._is_waiting else (self.epoch + 1, 0)
        begun._is_waiting = False
        return begun

    def save(self, world_size: int, settings: Mapping[str, int]) -> dict[str, int]:
        return {"version": _VERSION, "epoch": self.epoch, "step": self.step, "world_size": world_size, **settings}

    @classmethod
    def load(cls, state: Mapping[str, Any], settings: Mapping[str, int]) -> "Position":
        if not isinstance(state, Mapping):
            raise TypeError(f"a state is the dict that state_dict gave, not {type(state).__name__}")
        if isinstance(state.get("version"), int) and state["version"] > _VERSION:
            raise ValueError(f"this state is from a later melstream (format version {state['version']}); upgrade")
        numbers = [state.get(name) for name in ("version", "epoch", "step", "world_size", *settings)]
        if not all(isinstance(number, int) and number >= 0 for number in numbers) or not state["world_size"]:
            raise ValueError(_DAMAGED)
        if others := [name for name, value in settings.items() if state[name] != value]:
            raise ValueError(
                f"this state is from a loader that differs in {' and '.join(others)}, so its batches were others; "
                f"to go on with this loader all the same, call set_epoch({state['epoch'] + 1}) in place of loading it"
            )
        position = cls()
        position.epoch, position.step, position.world_size = state["epoch"], state["step"], state["world_size"]
        return position

    def end_if_at(self, steps: int) -> None:
        """After the last batch of an epoch, the next pass is the next epoch."""
        if self.step > steps:
            raise ValueError(_DAMAGED)
        self._is_waiting = self.step < steps

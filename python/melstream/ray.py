"""Features for a Ray Data dataset. Install with `pip install melstream[ray]`."""

from typing import Any

import numpy as np
import pyarrow as pa
from ray.data import ActorPoolStrategy, Dataset
from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray

from ._arrays import whole
from ._batch import Batch, Filling, fill
from ._extractor import Extractor
from ._files import AudioFile
from ._segment import Segment

__all__ = ["extract"]

_ADDED_COLUMNS = ("features", "length", "cut", "error", "damage")


def extract(
    dataset: Dataset,
    extractor: Extractor,
    column: str = "path",
    *,
    offset_column: str | None = None,
    duration_column: str | None = None,
    max_frames: int | None = None,
    actors: int | None = None,
    batch_size: int = 16,
    **map_batches_options: Any,
) -> Dataset:
    """Adds the features of each row's audio, lazily, with one copy of `extractor` in each actor.

    The new columns are `features`, `length` (the real frames), `cut`, `error`, `damage` and `doubt`, as in
    Extractor.batch. A bad file stops nothing: its row has an error and a length of 0.

    `features` is float32 in the extractor's layout. Arrow has no complex numbers, so `power=0` is refused. If the
    dataset has a column `doubt` already, the new one is `melstream_doubt`. Each row is decoded by itself. Each actor
    has one CPU, and if one dies, Ray replaces it and repeats its rows.

    Ray's `iter_torch_batches` takes no columns of strings, so select the columns first:

        files = ray.data.read_binary_files("s3://bucket/audio/")
        rows = melstream.ray.extract(files, extractor, "bytes", max_frames=1000)
        good = rows.filter(lambda row: row["error"] is None).select_columns(["features", "length"])

    Args:
        dataset: any dataset. Its other columns are kept.
        column: holds paths that every node can open, or the bytes of audio files. A column of bytes is dropped.
        offset_column: with `duration_column`, holds the seconds of each row's segment. A null means from the start, or
            to the end.
        max_frames: cuts or pads all features to one shape, as iter_torch_batches needs. By default each has its own.
        actors: the size of the pool; by default Ray grows it to fit the cluster.
        batch_size: the rows that an actor holds at once.
        map_batches_options: passed on to Dataset.map_batches, such as `resources` or `memory`.
    """
    if max_frames is not None:
        whole("max_frames", max_frames, 1)
    if extractor.settings["power"] == 0:
        raise ValueError("Arrow has no complex numbers, so power must be 1 or 2")
    pool = ActorPoolStrategy() if actors is None else ActorPoolStrategy(size=whole("actors", actors, 1))
    return dataset.map_batches(
        ExtractFeatures,
        fn_constructor_args=(extractor, column, max_frames, offset_column, duration_column),
        batch_format="pyarrow",
        batch_size=batch_size,
        **{"compute": pool, "num_cpus": 1, **map_batches_options},
    )


class ExtractFeatures:
    """The actor. Ray shows this name in its progress bars."""

    def __init__(
        self,
        extractor: Extractor,
        column: str,
        max_frames: int | None,
        offset_column: str | None = None,
        duration_column: str | None = None,
    ) -> None:
        self._time_columns = offset_column, duration_column
        self._extractor = extractor
        self._column = column
        self._max_frames = max_frames

    def __call__(self, table: pa.Table) -> pa.Table:
        for name in (self._column, *self._time_columns):
            if name is not None and name not in table.column_names:
                raise ValueError(f"the dataset has no column {name!r}, only {table.column_names}")
        if taken := [name for name in _ADDED_COLUMNS if name in table.column_names]:
            raise ValueError(f"the dataset already has the columns {taken}; rename them first")
        audio = table[self._column]
        times = [table[name].to_pylist() if name else [None] * len(audio) for name in self._time_columns]
        rows = [self._extract(*row) for row in zip(audio.to_pylist(), *times, strict=True)]
        if pa.types.is_binary(audio.type) or pa.types.is_large_binary(audio.type):
            table = table.drop_columns(self._column)

        # Every type is stated, since one guessed from a block's values would differ from block to block.
        features = [row.features[0] for row in rows]
        status = [row.status[0] for row in rows]
        added = (
            ArrowTensorArray.from_numpy(np.stack(features))
            if self._max_frames
            else ArrowVariableShapedTensorArray.from_numpy(features),
            pa.array([row.lengths[0] for row in rows], pa.int64()),
            pa.array([item.cut for item in status], pa.bool_()),
            pa.array([item.error for item in status], pa.string()),
            pa.array([item.damage for item in status], pa.string()),
            pa.array([item.doubt for item in status], pa.string()),
        )
        doubt = "melstream_doubt" if "doubt" in table.column_names else "doubt"  # Release 0.2.0 left that name free.
        return pa.table([*table.columns, *added], [*table.column_names, *_ADDED_COLUMNS, doubt])

    def _extract(self, file: AudioFile | None, offset: float | None, duration: float | None) -> Batch:
        # One file at a time, so that short files are not padded to a long one.
        try:
            if file is None:
                raise ValueError(f"{self._column} is null")
            item = file if offset is None and duration is None else Segment(file, offset or 0, duration)
        except ValueError as error:
            return fill(self._extractor._engine, [error], Filling(self._max_frames, skip=True)).batch
        return self._extractor.batch([item], self._max_frames, "skip")

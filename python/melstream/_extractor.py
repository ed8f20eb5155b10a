"""Extractor: the package's front door."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, Protocol, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _cuda, _native
from ._arrays import FLOAT32, Array, as_rate, as_samples, as_seed, refuse_overlap, whole
from ._batch import Batch, Filling, Item, OnError, as_audio, check_on_error, fill
from ._decoder import Decoder, Folder, OnDamage
from ._engine import Engine
from ._intake import Intake
from ._inverse import InverseStream, Inverter
from ._options import Table, Value, as_table, load_arguments, settings_of, to_texts
from ._request import Request
from ._rolling import RollingWindow
from ._run import Event, NewArray, run_alone, run_chunks
from ._segment import Audio, RawFormat, check_index, check_seconds, check_speed, is_audio
from ._stream import Stream
from ._types import Keywords, Preset, Unpack
from ._warnings import warn_of_flags, warn_of_reading

nearest_sample = _native.seconds_to_samples


class _Tensor(Protocol):
    is_cuda: bool


class Extractor:
    """Turns audio into features, by a preset and any options that change it.

    An Extractor never changes. Threads can share one, it can be pickled, and it works after fork. Making one with
    settings seen before takes microseconds.

    The GIL is released while it works. Free-threaded Python keeps it off, and a forked child can use an Extractor that
    other threads were using.

    Args:
        preset: a name from `melstream.presets()`.
        custom_window: weights in place of `window`, whose number sets win_length. This and the next two are arrays or
            .npy files.
        custom_filterbank: (n_mels, n_fft // 2 + 1) weights in place of the mel filters; its rows set n_mels.
        stats: (2, bins) means and deviations to normalise by, as `melstream stats` writes them. They switch a
            preset's `normalize` off.
        on_damage: "keep" reads what it can of a damaged file, and warns.
        use_ffmpeg: whether FFmpeg's libraries or program may decode M4A, WebM and the other formats that need it.
        temp_dir: where pipes, and long files under clip-wide steps, spill to; by default $TMPDIR or /tmp.
        max_seconds: raises TooLong as soon as a file, or the part of it that is asked for, has decoded to more.
        device: "cpu", "cuda" (the current GPU) or "cuda:N". An Extractor on a GPU takes its memory there at once, and
            survives no fork.
        max_device_bytes: caps that memory for each thread; by default at 128 MiB.
        options: any of `melstream.options()`.
    """

    def __init__(
        self,
        preset: Preset | str = "logmel",
        *,
        custom_window: Table | None = None,
        custom_filterbank: Table | None = None,
        stats: Table | None = None,
        on_damage: OnDamage = "error",
        use_ffmpeg: bool = True,
        temp_dir: Folder | None = None,
        max_seconds: float | None = None,
        device: object = "cpu",
        max_device_bytes: int | None = None,
        **options: Unpack[Keywords],
    ) -> None:
        tables = {
            "custom_window": as_table("custom_window", custom_window),
            "custom_filterbank": as_table("custom_filterbank", custom_filterbank),
            "stats": as_table("stats", stats),
        }
        reading = {"on_damage": on_damage, "use_ffmpeg": use_ffmpeg, "temp_dir": temp_dir}
        self._arguments: dict[str, Any] = {"preset": preset, **options, **tables, **reading}
        if max_seconds is not None:
            self._arguments.update(max_seconds=max_seconds)
        cap = 0
        if str(device) != "cpu":
            cap = 0 if max_device_bytes is None else whole("max_device_bytes", max_device_bytes, 1)
            self._arguments.update(device=str(device), max_device_bytes=max_device_bytes)
        given = {name: table for name, table in tables.items() if table is not None}
        plan = _native.Plan(preset, to_texts(options), given, _cuda.device_name(device), cap)
        self._engine = Engine(plan, Decoder.of(on_damage, use_ffmpeg, temp_dir, max_seconds))

    @classmethod
    def load(cls, path: str | os.PathLike[str], **overrides: Any) -> "Extractor":
        """The Extractor of a file that `save` wrote, or of a corpus folder. `overrides` are arguments of Extractor.

        From a corpus folder only the options and tables are loaded. An override changes only that option: a saved
        window or filterbank is still used if you give `window` or an option of the mel filters, and a folder's
        `win_length` and `hop_length` stay as they were when you change `n_fft`.

        A file that is cut short, is not JSON or lacks an option raises ValueError, since a missing value is never
        guessed. So does one that needs a later release. Release 0.1.0 stored only the hash of a table of your own, so
        for its folders pass the table again, as in `Extractor.load(folder, stats="stats.npy")`.
        """
        return cls(**load_arguments(path, overrides))

    @classmethod
    def from_pretrained(
        cls,
        name_or_folder: str | os.PathLike[str],
        *,
        revision: str | None = None,
        subfolder: str | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
        force_download: bool = False,
        token: str | bool | None = None,
        **overrides: Any,
    ) -> "Extractor":
        """The Extractor that gives what a transformers model's own feature extractor gives for one clip.

        It reads the saved configuration, and needs no transformers. A name on the Hugging Face hub needs
        huggingface_hub. The named keywords mean what they mean in transformers, and `overrides` are arguments of
        Extractor. A configuration that cannot be followed raises ValueError.

        The argument is a name on the hub, a folder, or a JSON file. The settings are read from `processor_config.json`,
        under `feature_extractor` or `audio_processor`, or else from `preprocessor_config.json`. The features have no
        axes of batch and channel, and audio at another rate goes through the preset's resampler.

        It never guesses. These are refused:

        - a class that melstream does not know, or a model that takes the waveform, such as wav2vec 2.0 or EnCodec;
        - an extractor in the model's own code, named under `auto_map`. Load it with transformers, and try
          `melstream.transformers.wrap`;
        - a key that melstream does not know. If you are sure that it changes nothing, remove it from a copy of the
          file;
        - a setting that no option gives, such as Whisper with `padding_side="left"`, or CLAP with `padding="repeat"`.

        Gemma's and Granite Speech's extractors save their frame sizes under keys that they do not read back. Such a
        file is loaded as transformers loads it, with a warning if a saved value is lost. A `dither` gives noise of the
        same strength, but not the same noise.

        It knows these classes, whose full names end in `FeatureExtractor`. Cutting a clip gives an AudioWarning.

        - `VoxtralRealtime`, `GraniteSpeech`, `Phi4Multimodal`, `Lasr`, `SeamlessM4T` and `FunAsrNano`.
        - `Whisper` cuts or pads a clip to 30 s, and `Clvp` to 6 s. `UnivNet` cuts it at 10 s.
        - `Qwen3ASR` pads a clip to 30 s, as when you call the extractor directly. The processor does not pad, and the
          preset `qwen3-asr` follows that.
        - `MossTranscribeDiarize`, for the first 30 s. For the rest, use `chunks`.
        - `Dots3Note`, for the first 60 s. The floor of the logarithm differs if the clip is loudest in its last 5 ms.
        - `AST` and `Speech2Text`, with the numbers that transformers gives when torchaudio is installed.
        - `Parakeet` and `NemotronAsrStreaming`, without the last frame, which the originals mask.
        - `CohereAsr`, only if `dither` is 0. A clip over 35 s is not split.
        - `Gemma3nAudio` and `Gemma4Audio` cut a clip at 30 s. The frames that Gemma 4 masks are left off.
        - `Clap` cuts a clip at 10 s, where the original crops at random or fuses several crops. With fusion, the
          original repeats a short clip in four channels, and this gives one.
        - `SpeechT5` gives the spectrogram of `audio_target`, and `NeuCodec` and `Xcodec2` give their `input_features`.
        - `Inkling` adds 1e-10 to a bin's power where the original takes the larger of the two, which shows only near
          silence.
        """
        from ._pretrained import Model, pretrained_arguments  # It would slow down every import of the package.

        model = Model(
            name_or_folder,
            subfolder,
            revision=revision,
            cache_dir=cache_dir,
            local_files_only=local_files_only,
            force_download=force_download,
            token=token,
        )
        return cls(**pretrained_arguments(model, overrides))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the options and tables as one JSON file, for `load` and for the command's `--settings`.

        The device and the arguments that say how files are read belong to a machine, and are left out.
        """
        text = self._engine.plan.json(self._arguments["preset"])
        with open(path, "wb") as file:
            file.write(text)

    @overload
    def __call__(
        self, samples: _Tensor, sample_rate: int | None = None, out: Any = None, *, dither_seed: int | None = None
    ) -> Any: ...

    @overload
    def __call__(
        self,
        samples: ArrayLike,
        sample_rate: int | None = None,
        out: ArrayLike | None = None,
        *,
        dither_seed: int | None = None,
    ) -> Array: ...

    def __call__(
        self, samples: Any, sample_rate: int | None = None, out: Any = None, *, dither_seed: int | None = None
    ) -> Any:
        """The features of (..., samples), an array or a tensor whose leading axes are separate clips.

        They are an array, except that on a GPU a CUDA tensor gives a CUDA tensor, queued on torch's current stream.

        `sample_rate` is that of the samples; by default the extractor's own. `out` can be in any memory order and
        longer than the features, and the part that was written is returned.

        Time must be the last axis. A last axis of at most 64 after a longer one is refused, since that is probably
        (samples, channels). float32 and int16 are read without a copy; other floats, and clips that are not contiguous,
        are converted first. Full scale is 1 for floats and 32,768 for int16. `out` must not overlap the samples.

        The result is float32 in C order, or complex64 with `power=0`, and owns its memory. Its last two axes are
        (frames, bins) or (bins, frames), as the option `layout` says. `dither_seed` replaces the option of that name
        for this call.
        """
        engine = self._engine
        if engine.gpu is not None and _cuda.gpu_of(samples) is not None:
            tensor, flags = _cuda.transform(engine, samples, as_rate(sample_rate), out, as_seed(dither_seed))
            warn_of_flags(flags)
            return tensor
        clips = as_samples(samples)
        rate = as_rate(sample_rate)
        lead, frames = clips.shape[:-1], engine.plan.frames(clips.shape[-1], rate)
        if out is None:
            features = engine.empty(lead, frames)
        else:
            features = engine.head(engine.check_out(out, lead, frames), frames)
            refuse_overlap(features, clips)
        _, _, flags = engine.plan.transform(clips, features, rate, as_seed(dither_seed))
        if flags:
            warn_of_flags(flags)
        return features

    def from_file(
        self,
        path_or_bytes: Audio,
        offset: float = 0,
        duration: float | None = None,
        *,
        frames: tuple[int, int | None] | None = None,
        out: ArrayLike | None = None,
        dither_seed: int | None = None,
        track: int | None = None,
        speed: float = 1,
        cancel: Event | None = None,
    ) -> Array:
        """The features of a file, which is decoded a block at a time.

        A file is a path, its content in any buffer, a binary file object, an audio value of `datasets`, or a Segment
        of any of those. The other arguments then apply within the Segment.

        `offset` and `duration`, in seconds, select audio that is then treated as the whole clip. `frames` is
        (start, count): that very slice of the clip's features, to the end if the count is None. Either way, only what
        is needed is decoded, and the result is shorter if the file ends first.

        `track` chooses among the audio tracks, from 0, as `info` lists them. The default is the one that ffmpeg takes.
        `speed`, from 0.1 to 10, plays the audio that many times as fast, and so higher too, within the one resampling.
        Once `cancel`, a threading.Event, is set, the call raises Cancelled within a tenth of a second.

        Times are rounded to the nearest sample, and a half rounds up. `frames` is refused with PCEN or a clip-wide
        step. With `channel="all"` the result has a leading axis of channels. Ctrl-C stops a long file, and an `out`
        that is too small raises ValueError as soon as that shows.

        The result is allocated once if the header gives a length that is plausible for the file's size. Otherwise it
        grows, and can briefly take three times its final size.
        """
        engine = self._engine
        first, count = (0, None) if frames is None else frames
        request = Request(
            path_or_bytes,
            check_seconds("offset", offset),
            None if duration is None else check_seconds("duration", duration),
            check_index("track", track),
            check_speed(speed),
            seed=as_seed(dither_seed),
            first_frame=whole("the start of frames", first),
            frame_count=0 if count is None else whole("the count of frames", count),
        )
        if out is not None:
            lead = tuple(np.shape(out)[:1]) if engine.all_channels else ()
            request.out, request.output_channels = engine.check_out(out, lead, 0), sum(lead)
        if count == 0:  # To the library that means all, so it is only asked to open the file.
            request.duration, request.first_frame, request.flags = 0, 0, _native.REQUEST_NO_FEATURES
        array = NewArray(engine.empty_clip)
        outcome = run_alone(engine.plan, engine.decoder, request, array, cancel)
        if outcome.warnings:
            warn_of_reading(request, outcome)
            warn_of_flags(outcome.warnings)
        if request.out is None:
            return array.take(outcome.channels, outcome.frames)
        return engine.head(request.out, outcome.frames)

    def chunks(
        self, file: Audio, duration: float, step: float | None = None, *, track: int | None = None, speed: float = 1
    ) -> Iterator[tuple[float, Array]]:
        """Cuts a file into windows in one decoding, and gives each as (offset, from_file(file, offset, duration)).

        They start `step` seconds apart, by default end to end. The last is the first that reaches the end of the audio,
        and may be shorter. Memory depends on the window alone. In AAC and the other codecs whose samples depend a
        little on where decoding starts, a window has the whole file's samples, and so is only close to from_file's.
        """
        step = duration if step is None else step
        if not (check_seconds("duration", duration) and check_seconds("step", step)):
            raise ValueError("the duration and the step of chunks must be more than 0")
        request = Request(
            file, 0, None, check_index("track", track), check_speed(speed), chunk=duration, chunk_step=step
        )
        return self._chunks_of(request)

    def _chunks_of(self, request: Request) -> Iterator[tuple[float, Array]]:
        engine, array = self._engine, NewArray(self._engine.empty_clip)
        has_warned = False
        with closing(run_chunks(engine.plan, engine.decoder, request, array)) as outcomes:
            for index, outcome in enumerate(outcomes):
                if outcome.past_end:
                    break
                if outcome.warnings:
                    warn_of_reading(request, outcome)
                    warn_of_flags(outcome.warnings)
                    has_warned = has_warned or bool(outcome.damage or outcome.doubt)
                yield index * float(request.chunk_step), array.take(outcome.channels, outcome.frames)
        # What lies after the last chunk shows only now.
        warn_of_reading(request, outcome._replace(damage=None, doubt=None) if has_warned else outcome)

    def batch(
        self,
        items: Iterable[Item],
        max_frames: int | None = None,
        on_error: OnError = "raise",
        out: ArrayLike | None = None,
        *,
        sample_rate: int | None = None,
        threads: int = 1,
        cancel: Event | None = None,
    ) -> Batch:
        """The features of many clips in one array, padded with `out_fill`, with their real lengths and a status each.

        Only an item's own faults are skipped. Bad settings, a full disk or an unusable `temp_dir` always raise an
        error. With `channel="all"`, each item must have exactly `max_channels` channels. With `max_frames`, memory does
        not depend on the files' lengths. Each thread does its share in one call to the C library.

        Every clip gets the features that it has alone. `lengths` also leaves out the frames with which a preset such as
        `whisper-30s` or `ast` pads a clip to a fixed length.

        Args:
            items: files as `from_file` takes them, Segments, arrays, or (array, sample_rate) as `load` returns. An
                array is (samples,), or (channels, samples), to which the option `channel` applies.
            max_frames: fixes the array's length. Longer items are cut, and their status says so.
            on_error: "skip" gives a bad item a row of padding, a length of 0 and a status with the error.
            out: where to write. It can have more rows and frames than are needed.
            sample_rate: that of bare arrays; by default the extractor's own.
            threads: how many threads work on this batch. They end before it returns.
            cancel: a threading.Event. Once it is set, the call raises Cancelled within a tenth of a second.
        """
        if is_audio(items):
            raise TypeError("items must be a list of clips or files; one file goes to from_file")
        self.frames(0, sample_rate)  # Refuses a bad rate here, where on_error cannot skip it.
        check_on_error(on_error)
        width = None if max_frames is None else whole("max_frames", max_frames, 1)
        audios = [as_audio(item, sample_rate) for item in items]
        if self._engine.gpu is not None and (tensors := _cuda.tensors_among(audios)):
            return _cuda.fill(self._engine, tensors, width, on_error == "skip", out)
        how = Filling(width, on_error == "skip", out, whole("threads", threads, 1), cancel)
        return fill(self._engine, list(map(Request, audios)), how).batch

    def stream(
        self,
        sample_rate: int | None = None,
        *,
        channels: int = 1,
        raw: RawFormat | None = None,
        dither_seed: int | None = None,
    ) -> Stream:
        """Starts a live clip. Settings with a clip-wide step, such as Whisper's, are refused: they need `rolling`.

        With `raw`, which is "s16le", "f32le", "mulaw" or "alaw", the stream takes bytes in that format.
        """
        return Stream(self._live_engine(), as_rate(sample_rate), Intake(channels, raw), as_seed(dither_seed))

    def rolling(
        self,
        seconds: float,
        sample_rate: int | None = None,
        *,
        channels: int = 1,
        raw: RawFormat | None = None,
        dither_seed: int | None = None,
    ) -> RollingWindow:
        """Starts a window that keeps the last `seconds` of a live stream, and gives their features when asked.

        The other arguments are those of `stream`. It takes every clip-wide step but `level`.
        """
        intake = Intake(channels, raw)
        return RollingWindow(self._live_engine(), seconds, as_rate(sample_rate), intake, as_seed(dither_seed))

    def _live_engine(self) -> Engine:
        if self._engine.gpu is not None:
            raise ValueError("a live stream runs on the CPU, and this Extractor is on a GPU")
        return self._engine

    def inverse(self, bins: ArrayLike, length: int | None = None) -> Array:
        """The samples, (..., length), of complex bins that have the shape of this Extractor's features.

        It needs `power` 0, and runs on the CPU. By default `length` is that of the shortest clip with so many frames.

        A window and a hop that cannot be inverted raise a ValueError that says why.
        """
        return Inverter(self._engine)(bins, length)

    def inverse_stream(self) -> InverseStream:
        """Starts a live clip that goes from complex bins back to samples."""
        return InverseStream(self._engine)

    def wait(self) -> None:
        """Waits for the work queued on CUDA tensors, and raises ValueError if a feature of it is not finite."""
        self._engine.plan.wait()

    def frames(self, samples: int, sample_rate: int | None = None) -> int:
        """How many frames a clip of that many samples gives."""
        return self._engine.plan.frames(whole("samples", samples), as_rate(sample_rate))

    def shape(self, samples: int, sample_rate: int | None = None) -> tuple[int, ...]:
        """The shape of the features of a clip of that many samples."""
        return self._engine.shape((), self.frames(samples, sample_rate))

    def latency(self, sample_rate: int | None = None) -> int:
        """The most samples past the end of a frame's window that a stream takes before it returns that frame."""
        return self._engine.plan.latency(as_rate(sample_rate))

    @property
    def settings(self) -> dict[str, Value]:
        """Every option's value."""
        return settings_of(self._engine.plan)

    @property
    def window(self) -> Array:
        """The window, (win_length,), without `stft_norm`. It is read-only."""
        return _read_only(self._engine.plan.window, self._engine.win_length)

    @property
    def filterbank(self) -> Array | None:
        """The mel filters, (n_mels, n_fft // 2 + 1), or None if n_mels is 0. They are read-only."""
        plan = self._engine.plan
        bands, size = int(plan.option("n_mels")), int(plan.option("n_fft"))
        return _read_only(plan.filterbank, bands, size // 2 + 1) if bands else None

    @property
    def sample_rate(self) -> int:
        """The rate at which frames are taken. Other audio is resampled to it."""
        return self._engine.sample_rate

    @property
    def hop_length(self) -> int:
        """Samples at `sample_rate` from one frame to the next, before any stacking."""
        return self._engine.hop_length

    @property
    def bins(self) -> int:
        """Values in a frame, with deltas and stacking."""
        return self._engine.bins

    @property
    def empty_filters(self) -> int:
        """Mel filters that cover no FFT bin."""
        return self._engine.empty_filters

    @property
    def memory_bytes(self) -> int:
        """The most that one thread needs for a clip of any length, apart from the result and the decoder."""
        return self._engine.plan.memory()[0]

    @property
    def device(self) -> str:
        """Where whole clips are transformed: "cpu" or "cuda:N"."""
        return "cpu" if self._engine.gpu is None else f"cuda:{self._engine.gpu}"

    @property
    def device_bytes(self) -> int:
        """The GPU memory that one thread needs, for any clips."""
        return self._engine.plan.memory()[1]

    def __repr__(self) -> str:
        defaults = Extractor.__init__.__kwdefaults__ or {}
        shown = [repr(self._arguments["preset"])]
        for name, value in self._arguments.items():
            if getattr(value, "ndim", 0):
                shown.append(f"{name}=<array of shape {value.shape}>")
            elif name != "preset" and (name not in defaults or value != defaults[name]):
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Extractor.__init__(self, **self._arguments)


def _read_only(fill: Callable[[Array], None], *shape: int) -> Array:
    table = np.empty(shape, FLOAT32)
    fill(table)
    table.flags.writeable = False
    return table

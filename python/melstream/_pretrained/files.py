"""Finds a feature extractor's class and settings among a model's files, in the order in which transformers looks."""

import errno
import json
import os
import re
from pathlib import Path
from typing import Any, TypeAlias

Config: TypeAlias = dict[str, Any]

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

# For files that name no class: the `model_type` of config.json, for the models that were published so.
_CLASS_OF_MODEL = {
    "audio-spectrogram-transformer": "AST",
    "clap": "Clap",
    "granite_speech": "GraniteSpeech",
    "speech_to_text": "Speech2Text",
    "whisper": "Whisper",
    **dict.fromkeys(["hubert", "wav2vec2", "wavlm"], "Wav2Vec2"),
}


class Model:
    """A folder, one of its JSON files, or a name on the Hugging Face hub."""

    def __init__(self, name_or_folder: str | os.PathLike[str], revision: str | None) -> None:
        self._name = os.fspath(name_or_folder)
        self._revision = revision
        self._why_missing: Exception | None = None
        self._on_hub = not os.path.exists(self._name)
        if self._on_hub and not (isinstance(name_or_folder, str) and _HUB_NAME.fullmatch(self._name)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self._name)

    def extractor(self) -> tuple[str, Config]:
        """The class's name and its saved settings."""
        if os.path.isfile(self._name):
            whole = _read(Path(self._name))
            config: Config | None = _nested(whole) or whole
        else:
            config = _nested(self._file("processor_config.json") or {}) or self._file("preprocessor_config.json")
        if config is None:
            raise FileNotFoundError(
                f"{self._name} has no preprocessor_config.json, and no processor_config.json with a feature extractor"
                + (f": {self._why_missing}" if self._why_missing else "")
            )
        kind = config.get("feature_extractor_type") or self._class_of_model()
        if not isinstance(kind, str):
            raise ValueError(f"the configuration of {self._name} names no feature_extractor_type")
        return kind, config

    def _class_of_model(self) -> object:
        model = self._file("config.json") or {}
        short = _CLASS_OF_MODEL.get(str(model.get("model_type")))
        return model.get("feature_extractor_type") or (short and f"{short}FeatureExtractor")

    def _file(self, name: str) -> Config | None:
        path = self._download(name) if self._on_hub else Path(self._name, name)
        return _read(path) if path and path.is_file() else None

    def _download(self, name: str) -> Path | None:
        try:
            from huggingface_hub import errors, hf_hub_download
        except ImportError:
            raise ImportError(
                f"{self._name} is no folder, and a name on the hub needs huggingface_hub: pip install huggingface_hub"
            ) from None
        try:
            return Path(hf_hub_download(self._name, name, revision=self._revision))
        except errors.EntryNotFoundError as error:
            # Offline, or through a mirror, an absent file looks like an absent hub. One of the files is enough.
            self._why_missing = error
            return None


def _nested(processor: Config) -> Config | None:
    config = processor.get("feature_extractor", processor.get("audio_processor"))
    return config if isinstance(config, dict) else None


def _read(path: Path) -> Config:
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(config, dict):
        raise ValueError(f"{path} does not hold a JSON object")
    return config

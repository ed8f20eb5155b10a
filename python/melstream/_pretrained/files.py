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
    """A folder, one of its JSON files, or a name on the Hugging Face hub. `download` goes to hf_hub_download."""

    def __init__(self, name_or_folder: str | os.PathLike[str], subfolder: str | None, **download: Any) -> None:
        self.name = os.fspath(name_or_folder)
        self._subfolder = subfolder or ""
        self._download_options = download
        self._why_missing: Exception | None = None
        self._on_hub = not os.path.exists(self.name)
        if self._on_hub and not (isinstance(name_or_folder, str) and _HUB_NAME.fullmatch(self.name)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.name)

    def extractor(self) -> tuple[str, Config]:
        """The class's name and its saved settings."""
        if os.path.isfile(self.name):
            whole = _read(Path(self.name))
            config: Config | None = _nested(whole) or whole
        else:
            whole = self._file("processor_config.json") or {}
            config = _nested(whole) or self._file("preprocessor_config.json")
        if config is None:
            raise FileNotFoundError(
                f"{self.name} has no preprocessor_config.json, and no processor_config.json with a feature extractor"
                + (f", in its subfolder {self._subfolder}" if self._subfolder else "")
                + (f": {self._why_missing}" if self._why_missing else "")
            )
        self._refuse_own_code(whole)
        self._refuse_own_code(config)
        kind = config.get("feature_extractor_type") or self._class_of_model(config)
        if not isinstance(kind, str):
            own_code = ", and its auto_map names the model's own code" if config.get("auto_map") else ""
            raise ValueError(f"the configuration of {self.name} names no feature_extractor_type{own_code}")
        return kind, config

    def _refuse_own_code(self, config: Config) -> None:
        """Such code may compute anything, even where its class has the name of one in transformers."""
        classes = config.get("auto_map")
        if isinstance(classes, dict) and "AutoFeatureExtractor" in classes:
            raise ValueError(
                f"cannot follow {self.name}: its auto_map names a feature extractor in the model's own code, "
                f"{classes['AutoFeatureExtractor']}; melstream.transformers.wrap serves one that inherits from a "
                "class that it knows"
            )

    def _class_of_model(self, config: Config) -> object:
        model = self._file("config.json") or {}
        self._refuse_own_code(model)
        # A processor in the model's own code may build any extractor, so then the model's type tells nothing.
        short = None if config.get("auto_map") else _CLASS_OF_MODEL.get(str(model.get("model_type")))
        return model.get("feature_extractor_type") or (short and f"{short}FeatureExtractor")

    def _file(self, name: str) -> Config | None:
        path = self._download(name) if self._on_hub else Path(self.name, self._subfolder, name)
        return _read(path) if path and path.is_file() else None

    def _download(self, name: str) -> Path | None:
        try:
            from huggingface_hub import errors, hf_hub_download
        except ImportError:
            raise ImportError(
                f"{self.name} is no folder, and a name on the hub needs huggingface_hub: pip install huggingface_hub"
            ) from None
        try:
            return Path(hf_hub_download(self.name, name, subfolder=self._subfolder, **self._download_options))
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

"""A model's saved configuration, as the arguments of Extractor. Nothing here imports transformers."""

import inspect
from typing import Any, get_args, get_origin

from .._options import settings_of
from . import kaldi_like, torch_like, whisper_like
from .files import Config, Model
from .recipes import Arguments, Recipe, plan_of

__all__ = ["RECIPES", "Model", "pretrained_arguments"]

# By the class's name, less "FeatureExtractor".
RECIPES: dict[str, Recipe] = whisper_like.RECIPES | kaldi_like.RECIPES | torch_like.RECIPES

_WAVEFORM_CLASSES = """Dac Dia Encodec Gemma4UnifiedAudio KyutaiSpeechToText MuseSpark OmniASR PeAudio PocketTTS
    VibeVoiceAcousticTokenizer Wav2Vec2 WavTokenizer"""
_REFUSED = dict.fromkeys(_WAVEFORM_CLASSES.split(), "the model takes the waveform, which melstream.load gives") | {
    "GraniteSpeech5": "no option gives its rule for a clip's last frames; melstream.transformers.wrap serves it",
    "LiquidCodec": "no option joins magnitude and phase as it does",
    "MusicgenMelody": "no option gives its one-hot chroma",
    "Pop2Piano": "it cuts the audio at beats",
}

# Keys that no class reads while it computes: bookkeeping, masks, and a tokenizer's languages.
_UNUSED = """_name_or_path _processor_class auto_map feature_extractor_type processor_class transformers_version
    return_attention_mask language_code src_lang tgt_lang"""
# A model that also sees may keep its image processor's settings in the same file.
_IMAGE_KEYS = """crop_size data_format default_to_square device disable_grouping do_center_crop do_convert_rgb
    do_normalize do_pad do_rescale do_resize dynamic_hd image_mean image_processor_type image_seq_length image_std
    input_data_format max_pixels merge_size min_pixels patch_size resample rescale_factor return_tensors size
    temporal_patch_size video_processor_type"""


def pretrained_arguments(model: Model, overrides: dict[str, Any]) -> Arguments:
    """The preset nearest to the model's extractor, and whatever differs from that."""
    kind, config = model.extractor()
    try:
        arguments = _follow(_recipe_of(kind), config)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ValueError(f"cannot follow the {kind} of {model.name}: {error}") from None
    return _without_presets_own(arguments) | overrides


def _recipe_of(kind: str) -> Recipe:
    short = kind.removesuffix("FeatureExtractor")
    if short == kind or short not in RECIPES:
        raise ValueError(_REFUSED.get(short, f"that class is unknown; melstream knows {', '.join(sorted(RECIPES))}"))
    return RECIPES[short]


def _follow(recipe: Recipe, config: Config) -> Arguments:
    read = inspect.signature(recipe.arguments).parameters
    known = {*read, *recipe.unused.split(), *_UNUSED.split()}
    if "image_processor_type" in config:
        known.update(_IMAGE_KEYS.split())
    if unknown := sorted(set(config) - known):
        raise ValueError(
            f"it sets {', '.join(unknown)}, which melstream does not understand and which may change the features; "
            "melstream.transformers.wrap does not need to understand it"
        )
    arguments = recipe.arguments(**{key: _checked(read[key], config[key]) for key in config if key in read})
    plan_of(arguments)  # The library refuses what is out of range.
    return arguments


def _checked(parameter: inspect.Parameter, value: object) -> object:
    """JSON has one kind of number, so any of them will do where a number or a bool is wanted."""
    kinds = [get_origin(kind) or kind for kind in get_args(parameter.annotation) or [parameter.annotation]]
    if isinstance(value, int | float) and {bool, int, float} & set(kinds):
        return int(value) if int in kinds and float(value).is_integer() else value
    if not isinstance(value, tuple(kinds)):
        raise ValueError(f"{parameter.name} is {value!r}, which is no {kinds[0].__name__}")
    return value


def _without_presets_own(arguments: Arguments) -> Arguments:
    own = settings_of(plan_of({"preset": arguments["preset"]}))
    # 0 stands for these two values, and the presets say 0.
    merged: Arguments = own | arguments
    for name, implied in (("f_max", merged["sample_rate"] / 2), ("win_length", merged["n_fft"])):
        if merged[name] == implied:
            arguments[name] = 0
    return {name: value for name, value in arguments.items() if name not in own or value != own[name]}

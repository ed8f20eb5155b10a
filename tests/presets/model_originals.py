"""The originals of the presets that are named after a model. See originals.py for what they need."""

from functools import cache, partial
from types import SimpleNamespace
from unittest import mock

import librosa
import torch
import transformers
from loading import ffmpeg_load, librosa_load, source, torch_load


def librosa_batch(path, rate):
    return torch.from_numpy(librosa_load(path, rate))[None]


def librosa_16k(path):
    return librosa_load(path, 16000)


def first_channel(path):
    return torch_load(path, 16000, first_channel=True).numpy()


def extractor(name, load, key="input_features", call=(), **settings):
    """One of transformers' classes, with its default call and what `call` changes."""

    def features(path):
        made = getattr(transformers, f"{name}FeatureExtractor")(**settings)
        return made([load(path)], sampling_rate=16000, **dict(call))[key][0]

    return features


def nemo(path, name, **settings):
    """The valid frames."""
    batch = getattr(transformers, f"{name}FeatureExtractor")(**settings)(librosa_16k(path), sampling_rate=16000)
    return batch.input_features[0][batch.attention_mask[0]]


def clap(path):
    made = transformers.ClapFeatureExtractor(frequency_min=50, truncation="rand_trunc")
    samples = librosa_load(path, 48000)[:480000]  # it would crop a longer clip at random
    return made(samples, sampling_rate=48000).input_features[0][0]


def granite(path):
    return transformers.GraniteSpeechFeatureExtractor()(torch_load(path, 16000)).input_features[0]


def speecht5(path):
    return transformers.SpeechT5FeatureExtractor()(audio_target=librosa_16k(path), sampling_rate=16000).input_values[0]


def paraformer(path):
    from funasr.frontends.wav_frontend import WavFrontend

    samples = torch_load(path, 16000)
    return WavFrontend(lfr_m=7, lfr_n=6, dither=0)(samples[None], [len(samples)])[0][0]


def wespeaker(path):
    parts = "cli cli.hub cli.utils models.speaker_model utils.checkpoint utils.utils frontend"
    parts += " diar.umap_clusterer diar.extract_emb diar.make_rttm"
    unneeded = " ".join(["silero_vad", "kaldiio", "wespeaker", *(f"wespeaker.{part}" for part in parts.split())])
    speaker = source("wespeaker", "wespeaker/cli/speaker.py", unneeded).Speaker
    state = SimpleNamespace(model=SimpleNamespace(frontend_type="fbank"), window_type="hamming")
    return speaker.compute_features(state, torch.from_numpy(first_channel(path))[None] * 32768)[0]


def campplus(path):
    """What CosyVoice hands to its CAM++ model."""
    unneeded = "onnxruntime whisper inflect cosyvoice.utils.file_utils cosyvoice.utils.frontend_utils"
    frontend = source("CosyVoice", "cosyvoice/cli/frontend.py", unneeded)
    frontend.load_wav = lambda path, rate: torch_load(path, rate)[None]
    state = mock.MagicMock(device="cpu")
    state.campplus_session.run.return_value = torch.zeros(1, 1)
    frontend.CosyVoiceFrontEnd._extract_spk_embedding(state, path)
    (features,) = state.campplus_session.run.call_args.args[1].values()
    return features[0]


def speechbrain(path):
    from speechbrain.lobes.features import Fbank
    from speechbrain.processing.features import InputNormalization

    normalize = InputNormalization(norm_type="sentence", std_norm=False)
    return normalize(Fbank(n_mels=80)(torch_load(path, 16000)[None]), torch.ones(1))[0]


def espnet(path):
    from espnet2.asr.frontend.default import DefaultFrontend

    samples = librosa_batch(path, 16000)
    return DefaultFrontend()(samples, torch.tensor([samples.shape[1]]))[0][0]


def beats(path):
    return source("unilm", "beats/BEATs.py").BEATs.preprocess(None, torch.from_numpy(first_channel(path))[None])[0]


def passt(path):
    mel = source("hear21passt", "models/preprocess.py").AugmentMelSTFT(fmin_aug_range=10, fmax_aug_range=2000)
    return mel.eval()(librosa_batch(path, 32000))[0]


def yamnet(path):
    """YAMNet has no package, so this is its recipe on TensorFlow. Each patch is flattened to a row."""
    import tensorflow as tf

    samples = librosa_16k(path)
    patches = 1 + max(0, -((15600 - len(samples)) // 7680))
    samples = tf.pad(samples, [[0, 15600 + 7680 * (patches - 1) - len(samples)]])
    mel = tf.abs(tf.signal.stft(samples, 400, 160, 512)) @ tf.signal.linear_to_mel_weight_matrix(
        64, 257, 16000, 125, 7500
    )
    return tf.signal.frame(tf.math.log(mel + 0.001), 96, 48, axis=0).numpy().reshape(-1, 96 * 64)


def muq(path):
    """The model drops the last frame."""
    return source("muq", "muq/modules/features.py").MelSTFT(is_db=True)(librosa_batch(path, 24000))[0, :, :-1]


def beat_this(path):
    return source("beat_this", "preprocessing.py").LogMelSpect()(librosa_batch(path, 22050)[0])


def bigvgan(path, rate, n_fft, bands):
    from bigvgan.meldataset import mel_spectrogram

    return mel_spectrogram(librosa_batch(path, rate), n_fft, bands, rate, n_fft // 4, n_fft, 0)[0]


@cache
def tacotron2_stft():
    """Its code passes by position what today's librosa takes only by name."""
    mel, pad_center = librosa.filters.mel, librosa.util.pad_center
    names = ("sr", "n_fft", "n_mels", "fmin", "fmax")
    with (
        mock.patch("librosa.filters.mel", lambda *values: mel(**dict(zip(names, values, strict=True)))),
        mock.patch("librosa.util.pad_center", lambda data, size: pad_center(data, size=size)),
    ):
        return source("tacotron2", "layers.py").TacotronSTFT()


def vits(path):
    """Its code expects the real pairs that torch.stft used to return."""
    stft = partial(torch.stft, return_complex=True)
    with mock.patch("torch.stft", lambda *args, **kwargs: torch.view_as_real(stft(*args, **kwargs))):
        return source("vits", "mel_processing.py").spectrogram_torch(
            librosa_batch(path, 22050), 1024, 22050, 256, 1024
        )[0]


def f5_tts(path):
    modules = source(
        "f5_tts",
        "model/modules.py",
        "x_transformers.x_transformers f5_tts.model.utils flash_attn flash_attn.bert_padding",
    )
    return modules.MelSpec()(torch_load(path, 24000)[None])[0]


def cosyvoice2(path):
    """CosyVoice's recipe names this function of Matcha-TTS."""
    mel_spectrogram = source("Matcha-TTS", "matcha/utils/audio.py").mel_spectrogram
    return mel_spectrogram(torch_load(path, 24000)[None], 1920, 80, 24000, 480, 1920, 0, 8000)[0]


def rmvpe(path):
    module = source("Retrieval-based-Voice-Conversion-WebUI", "infer/rmvpe.py", "tools.cuda_graph")
    return module.MelSpectrogram(False, 128, 16000, 1024, 160, None, 30, 8000)(librosa_batch(path, 16000))[0]


ORIGINALS = {
    "whisper-30s": extractor("Whisper", ffmpeg_load),
    "whisper-v3-30s": extractor("Whisper", ffmpeg_load, feature_size=128),
    "ast": extractor("AST", first_channel, "input_values"),
    "w2v-bert": extractor("SeamlessM4T", first_channel),
    "parakeet": partial(nemo, name="Parakeet"),
    "clap": clap,
    "parakeet-128": partial(nemo, name="Parakeet", feature_size=128),
    "nemotron": partial(nemo, name="NemotronAsrStreaming"),
    "voxtral-realtime": extractor("VoxtralRealtime", ffmpeg_load),
    "phi4": extractor("Phi4Multimodal", librosa_16k, "audio_input_features"),
    "gemma3n": extractor("Gemma3nAudio", librosa_16k),
    "granite": granite,
    "qwen3-asr": extractor("Qwen3ASR", ffmpeg_load, call={"padding": True}),  # as its processor calls it
    "speech2text": extractor("Speech2Text", first_channel),
    "speecht5": speecht5,
    "paraformer": paraformer,
    "wespeaker": wespeaker,
    "campplus": campplus,
    "speechbrain": speechbrain,
    "espnet": espnet,
    "beats": beats,
    "passt": passt,
    "yamnet": yamnet,
    "muq": muq,
    "beat-this": beat_this,
    "bigvgan-24k": partial(bigvgan, rate=24000, n_fft=1024, bands=100),
    "bigvgan-44k": partial(bigvgan, rate=44100, n_fft=2048, bands=128),
    "tacotron2": lambda path: tacotron2_stft().mel_spectrogram(librosa_batch(path, 22050))[0],
    "vits": vits,
    "f5-tts": f5_tts,
    "cosyvoice2": cosyvoice2,
    "styletts2": lambda path: source("StyleTTS2", "meldataset.py").preprocess(librosa_load(path, 24000))[0],
    "rmvpe": rmvpe,
}

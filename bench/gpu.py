"""Whisper's features of 64 clips of 30 s, from a CUDA tensor to a CUDA tensor, beside torchaudio on the same card.

python bench/gpu.py
"""

from collections.abc import Callable

import melstream
import torch
import torchaudio
from timing import Row, compare

CLIPS, SECONDS, RATE = 64, 30, 16000
MIB = 1 << 20


def torchaudio_whisper(device: torch.device) -> Callable[[torch.Tensor], torch.Tensor]:
    mel = torchaudio.transforms.MelSpectrogram(RATE, 400, hop_length=160, n_mels=80, norm="slaney", mel_scale="slaney")
    mel.to(device)

    def transform(clips: torch.Tensor) -> torch.Tensor:
        logs = mel(clips)[..., :-1].clamp(min=1e-10).log10_()
        return torch.maximum(logs, logs.amax((-2, -1), keepdim=True) - 8).add_(4).div_(4)

    return transform


class Finished:
    """A result that the device has completed, and that is copied to the host only if it is compared."""

    def __init__(self, features: torch.Tensor) -> None:
        torch.cuda.synchronize()
        self._features = features

    def __array__(self, dtype: object = None, copy: object = None) -> object:
        return self._features.cpu().numpy()


def peak_bytes(call: Callable[[], object]) -> int:
    """What torch allocates during a call, the result included."""
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    call()
    return torch.cuda.max_memory_allocated() - before


def main() -> None:
    device = torch.device("cuda", 0)
    torch.manual_seed(0)
    clips = 0.1 * torch.randn(CLIPS, SECONDS * RATE, device=device)
    extractor, peer = melstream.Extractor("whisper", device=device), torchaudio_whisper(device)
    ours, theirs = (lambda: Finished(extractor(clips))), (lambda: Finished(peer(clips)))

    print(f"{torch.cuda.get_device_name(device)}, torch {torch.__version__}, torchaudio {torchaudio.__version__}\n")
    row = compare(f"`whisper`, {CLIPS} clips of {SECONDS} s", ours, {"torchaudio": theirs}, 1e-3)
    print(Row.HEADER, row, sep="\n")
    our_peak, their_peak = peak_bytes(ours) + extractor.device_bytes, peak_bytes(theirs)
    print(f"\nPeak device memory beyond the input: {our_peak / MIB:.0f} MiB, and torchaudio {their_peak / MIB:.0f} MiB")


if __name__ == "__main__":
    main()

"""What it costs to build a transform for every item, against torchaudio on one thread.

python bench/python_overhead.py
"""

import warnings

import melstream
import melstream.torch
import torch
import torchaudio
from timing import Row, race


def main() -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "At least one mel filterbank")
    ours, theirs = melstream.torch.MelSpectrogram, torchaudio.transforms.MelSpectrogram
    clip, second = torch.rand(1, 88200), torch.rand(1, 16000)
    our_module, their_module = ours(), theirs()
    print(Row.HEADER)
    for work, our_call, their_call in [
        ("a new `MelSpectrogram` for 88,200 samples", lambda: ours()(clip), lambda: theirs()(clip)),
        ("creating an `Extractor`", lambda: melstream.Extractor("torchaudio"), theirs),
        ("a kept `MelSpectrogram` on 16,000 samples", lambda: our_module(second), lambda: their_module(second)),
    ]:
        print(race(work, our_call, {"torchaudio": their_call}))


if __name__ == "__main__":
    main()

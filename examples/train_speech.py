"""Trains a small speech recogniser from a manifest. Stop it at any time: the same command goes on exactly.

    python examples/train_speech.py train.jsonl run/ [--noises FOLDER] [--responses FOLDER]

The manifest's column `text` has the transcripts.
"""

import argparse
from pathlib import Path

import melstream
import melstream.torch
import torch
from melstream.augment import Gain, Masks, Noise, Reverb, Speed
from torch import nn

LETTERS = " 'abcdefghijklmnopqrstuvwxyz"


def make_loader(arguments: argparse.Namespace) -> melstream.torch.Loader:
    reverb = [Reverb(arguments.responses, p=0.5)] if arguments.responses else []
    noise = [Noise(arguments.noises, snr=(10, 20), p=0.5)] if arguments.noises else []
    return melstream.torch.Loader(
        arguments.manifest,
        melstream.Extractor("logmel", n_mels=40, layout="bins-frames", normalize="mean"),
        batch_seconds=arguments.batch_seconds,
        augment=[Speed(0.9, 1, 1.1), *reverb, *noise, Gain((-6, 6)), Masks(time=(2, 10), bins=(2, 6))],
        on_error="skip",
    )


def make_model(bins: int) -> nn.Module:
    """It halves the frames. Its last class is CTC's blank."""
    return nn.Sequential(
        nn.Conv1d(bins, 64, kernel_size=7, stride=2, padding=3),
        nn.GELU(),
        nn.Conv1d(64, 64, kernel_size=7, padding=3),
        nn.GELU(),
        nn.Conv1d(64, len(LETTERS) + 1, kernel_size=1),
        nn.LogSoftmax(dim=1),
    )


def loss_of(model: nn.Module, batch: melstream.torch.LoaderBatch) -> torch.Tensor:
    texts = [[LETTERS.index(letter) for letter in text.lower() if letter in LETTERS] for text in batch.fields["text"]]
    return nn.functional.ctc_loss(
        model(batch.features).permute(2, 0, 1),
        torch.tensor([letter for text in texts for letter in text], dtype=torch.int64),
        (batch.lengths + 1) // 2,
        torch.tensor([len(text) for text in texts]),
        blank=len(LETTERS),
        zero_infinity=True,
    )


def train(arguments: argparse.Namespace) -> None:
    torch.manual_seed(0)
    loader = make_loader(arguments)
    model = make_model(loader.extractor.bins)
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)

    parts, checkpoint = {"model": model, "optimizer": optimizer, "loader": loader}, arguments.folder / "checkpoint.pt"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        for name, state in torch.load(checkpoint).items():
            parts[name].load_state_dict(state)

    def save() -> None:
        torch.save({name: part.state_dict() for name, part in parts.items()}, checkpoint.with_suffix(".new"))
        checkpoint.with_suffix(".new").replace(checkpoint)

    for epoch in range(loader.epoch, arguments.epochs):
        for step, batch in enumerate(loader, 1):
            for item in batch.skipped:
                print(f"skipped {item.id}: {item.error}")
            if len(batch):
                loss = loss_of(model, batch)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                print(f"epoch {epoch}: loss {loss.item():.3f}", flush=True)
            if step % arguments.save_every == 0:
                save()
        save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("folder", type=Path, help="where the checkpoint is kept")
    parser.add_argument("--noises", type=Path)
    parser.add_argument("--responses", type=Path)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--batch-seconds", type=float, default=60)
    parser.add_argument("--save-every", type=int, default=100, metavar="BATCHES")
    train(parser.parse_args())


if __name__ == "__main__":
    main()

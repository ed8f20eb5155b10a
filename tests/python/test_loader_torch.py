"""melstream.torch.Loader, by itself and under the real Lightning and Accelerate, with one rank and with two."""

import multiprocessing
import os
import runpy
import signal
import sys
from importlib import import_module
from itertools import count
from pathlib import Path

import melstream
import numpy as np
import pytest
from loading import dataset_of, digest, digests, make_corpus, make_recipe
from sounds import ROOT, SPEECH

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")]


@pytest.fixture(scope="module")
def frameworks():
    """The helpers. They are imported late, so that the other tests are collected without Lightning."""
    import_module("datasets")  # Accelerate would import it again in every rank.
    return import_module("frameworks")


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    import melstream.torch

    folder = tmp_path_factory.mktemp("corpus")
    data, recipe = make_corpus(folder, 23), make_recipe(folder)

    def make_loader(kind=melstream.torch.Loader, **options):
        return kind(data, melstream.Extractor(), batch_seconds=3, augment=recipe, waveforms=True, **options)

    return make_loader


def epochs(loader, passes=3):
    """What a loader gives with no framework."""
    return {epoch: digests(loader) for epoch in range(passes)}


def fit(frameworks, *arguments, **options):
    return {epoch: digests(batches) for epoch, batches in frameworks.fit(*arguments, **options).items()}


def test_it_gives_the_arrays_as_tensors(make):
    import torch

    assert digests(make()) == digests(make(melstream.Loader))
    batch = next(iter(make()))
    assert (batch.features.dtype, batch.lengths.dtype, batch.mask.dtype) == (torch.float32, torch.int64, torch.bool)
    for moved in (batch.to("meta"), next(iter(make(device="meta")))):
        assert moved.features.is_meta and moved.lengths.is_meta and moved.mask.is_meta and moved.clean.is_meta
        assert moved.features.shape == batch.features.shape and moved.fields == batch.fields


def test_a_tensor_that_is_kept_is_never_written_over(make):
    loader = make(threads=1)
    kept = [(batch.features[0].detach(), batch.features[0].clone()) for batch in loader]
    digests(loader)
    assert all(view.equal(copy) for view, copy in kept)


def test_pinning_without_a_gpu_warns(make, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.warns(UserWarning, match="no GPU"):
        assert digests(make(pin_memory=True)) == digests(make())


def test_lightning_gives_the_epochs_of_a_plain_loop(frameworks, make):
    assert fit(frameworks, make, max_epochs=3) == fit(frameworks, make(), max_epochs=3) == epochs(make())


def test_lightning_validates_tests_and_predicts_with_it(make):
    import pytorch_lightning as lightning

    class Listing(lightning.LightningModule):
        def validation_step(self, batch, _):
            seen.append(digest(batch))

        test_step = predict_step = validation_step

    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False, enable_checkpointing=False)
    for run in (trainer.validate, trainer.test, trainer.predict):
        seen = []
        run(Listing(), make(shuffle=False))
        assert seen == digests(make(shuffle=False))


def checkpoints(folder, **when):
    from pytorch_lightning.callbacks import ModelCheckpoint

    saver = ModelCheckpoint(folder, "{step}", save_top_k=-1, **when)
    return {"callbacks": [saver], "enable_checkpointing": True, "max_epochs": 3}


def after(expected, steps):
    """The epochs without their first so many batches."""
    length = len(expected[0])
    rest = {epoch: batches[max(steps - epoch * length, 0) :] for epoch, batches in expected.items()}
    return {epoch: batches for epoch, batches in rest.items() if batches}


def test_lightning_resumes_after_any_batch(frameworks, make, tmp_path):
    length, expected = len(make()), epochs(make())
    fit(frameworks, make(), **checkpoints(tmp_path, every_n_train_steps=1))
    for steps in (1, length - 1, length, length + 2, 2 * length):
        assert fit(frameworks, make(), tmp_path / f"step={steps}.ckpt", max_epochs=3) == after(expected, steps), steps


def test_lightning_resumes_between_epochs(frameworks, make, tmp_path):
    length, expected = len(make()), epochs(make())
    fit(frameworks, make, **checkpoints(tmp_path, every_n_epochs=1))
    for steps in (length, 2 * length):
        assert fit(frameworks, make, tmp_path / f"step={steps}.ckpt", max_epochs=3) == after(expected, steps), steps


@pytest.mark.parametrize("in_hook", [False, True])
def test_lightning_with_ddp_and_a_checkpoint_in_mid_epoch(frameworks, make, tmp_path, in_hook):
    def run(resume=None, **options):
        return frameworks.on_ranks(
            lambda rank, join: fit(frameworks, make if in_hook else make(), resume, **options, **frameworks.ddp(join))
        )

    expected = [epochs(make(rank=rank, world_size=2)) for rank in range(2)]
    assert run(**checkpoints(tmp_path, every_n_train_steps=1)) == expected
    steps = len(expected[0][0]) + 1
    assert run(tmp_path / f"step={steps}.ckpt", max_epochs=3) == [after(each, steps) for each in expected]


def test_beside_accelerate(frameworks, make, tmp_path):
    def work(rank, join):
        from accelerate import Accelerator

        loader, resumed = make(), make()
        join()
        accelerator = Accelerator(cpu=True)
        assert accelerator.prepare(loader) is loader and accelerator.num_processes == 2
        accelerator.register_for_checkpointing(loader)
        seen = [digest(next(iter(loader)).to(accelerator.device))]
        accelerator.save_state(tmp_path)
        accelerator.wait_for_everyone()
        accelerator = Accelerator(cpu=True)
        accelerator.register_for_checkpointing(resumed)
        accelerator.load_state(tmp_path)
        return {0: seen + digests(resumed), 1: digests(resumed)}

    assert frameworks.on_ranks(work) == [epochs(make(rank=rank, world_size=2), 2) for rank in range(2)]


def test_the_example_is_killed_and_reaches_the_same_weights(tmp_path, monkeypatch):
    import torch

    monkeypatch.chdir(tmp_path)
    rows = [{"path": str(SPEECH), "offset": row % 3, "duration": 1, "text": "Abc"[row % 3 :]} for row in range(60)]
    dataset_of("rows.jsonl", rows)
    make_recipe(tmp_path)

    def train(folder, most_steps):
        def note(line, **_):
            with Path(folder, "log").open("a") as log:
                print(line.split()[-1], file=log)
            if next(steps) == most_steps:
                os.kill(os.getpid(), signal.SIGKILL)

        torch.set_num_threads(1)  # The parent's pool of threads is not here.
        flags = "--noises hum.wav --responses room.wav --epochs 4 --batch-seconds 4 --save-every 4"
        steps, sys.argv[1:] = count(1), ["rows.jsonl", folder, *flags.split()]
        runpy.run_path(str(ROOT / "examples" / "train_speech.py"), {"print": note}, "__main__")

    def run(folder, most_steps=None):
        process = multiprocessing.get_context("fork").Process(target=train, args=(folder, most_steps))
        process.start()
        process.join()
        assert process.exitcode == (-signal.SIGKILL if most_steps else 0)
        return np.loadtxt(f"{folder}/log").tolist(), torch.load(f"{folder}/checkpoint.pt")["model"]

    losses, weights = run("unbroken")
    run("broken", most_steps=27)
    again, resumed = run("broken")
    # An epoch has 20 steps, so the last checkpoint was made after 24.
    assert again == losses[:27] + losses[24:] and losses[-1] < losses[0] / 10
    assert all(weights[name].equal(resumed[name]) for name in weights)

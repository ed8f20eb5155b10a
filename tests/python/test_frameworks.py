"""Collate and LengthSampler under the real Lightning and Accelerate, with one rank and with two."""

import pickle
from importlib import import_module

import numpy as np
import pytest
from sounds import SPEECH

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")]

# They make 13 batches, which two ranks cannot share evenly.
LENGTHS = np.random.default_rng(0).integers(100, 1500, 203)
BUDGET = 15000


@pytest.fixture(scope="module")
def frameworks():
    """The helpers. They are imported late, so that the other tests are collected without Lightning."""
    import_module("datasets")  # Accelerate would import it again in every rank.
    return import_module("frameworks")


def sampler(**options):
    from melstream.torch import LengthSampler

    return LengthSampler(LENGTHS, BUDGET, seed=3, **options)


def by_length(batches=None, **options):
    from torch.utils.data import DataLoader

    return DataLoader(range(len(LENGTHS)), batch_sampler=batches or sampler(), collate_fn=list, **options)


def epochs(count, **options):
    """What a sampler gives with no framework."""
    batches = sampler(**options)
    return {epoch: list(batches) for epoch in range(count)}


def assert_shared_out(results, count=2):
    """Each rank has had its own batches in each epoch, and between them every item once."""
    assert len(sampler()) % 2 == 1
    assert results == [epochs(count, rank=rank, world_size=2) for rank in range(2)]
    for epoch in range(count):
        assert sorted(item for seen in results for batch in seen[epoch] for item in batch) == list(range(len(LENGTHS)))


def test_lightning_gives_the_epochs_of_a_plain_loop(frameworks):
    assert frameworks.fit(by_length, max_epochs=3) == frameworks.fit(by_length(), max_epochs=3) == epochs(3)


def test_lightning_leaves_a_chosen_epoch_alone(frameworks):
    chosen = sampler()
    chosen.set_epoch(2)
    assert frameworks.fit(by_length(chosen), max_epochs=2) == dict.fromkeys([0, 1], epochs(3)[2])


@pytest.fixture(scope="module")
def checkpoints(frameworks, tmp_path_factory):
    """A folder with the checkpoints of a run of two epochs."""
    from pytorch_lightning.callbacks import ModelCheckpoint

    folder, steps = tmp_path_factory.mktemp("checkpoints"), len(sampler())
    savers = [
        ModelCheckpoint(folder, "epoch-end"),
        ModelCheckpoint(folder, "last-step", every_n_train_steps=2 * steps),
        ModelCheckpoint(folder, "mid-epoch", every_n_train_steps=steps + 4),
    ]
    stopped = frameworks.trainer(max_epochs=2, enable_checkpointing=True, callbacks=savers)
    stopped.fit(frameworks.Recorder(by_length))
    stopped.save_checkpoint(folder / "after-fit.ckpt")
    return folder


@pytest.mark.parametrize("workers", [{}, {"num_workers": 1}, {"num_workers": 1, "persistent_workers": True}])
@pytest.mark.parametrize("saved", ["epoch-end", "last-step", "after-fit", "mid-epoch"])
def test_a_resumed_run_goes_on_with_its_epoch(frameworks, checkpoints, saved, workers):
    unbroken = epochs(4)
    expected = {2: unbroken[2], 3: unbroken[3]}
    if saved == "mid-epoch":  # Lightning starts the loader again, and takes as many batches as were left.
        expected[1] = unbroken[1][:-4]
    assert frameworks.fit(by_length(**workers), checkpoints / f"{saved}.ckpt", max_epochs=4) == expected


def test_lightning_predicts_every_item(frameworks):
    assert frameworks.trainer().predict(frameworks.Recorder(by_length)) == epochs(1)[0]


def test_lightnings_default_ddp(frameworks):
    assert_shared_out(
        frameworks.on_ranks(lambda _, join: frameworks.fit(by_length, max_epochs=2, **frameworks.ddp(join)))
    )


def test_a_sampler_that_was_made_before_fit(frameworks):
    loader = by_length()

    def work(rank, join):
        return frameworks.fit(loader, max_epochs=2, use_distributed_sampler=False, **frameworks.ddp(join))

    assert_shared_out(frameworks.on_ranks(work))


def test_without_that_option_the_error_names_it(frameworks):
    def work(rank, join):
        with pytest.raises(TypeError, match="use_distributed_sampler=False"):
            frameworks.fit(by_length(), max_epochs=1, **frameworks.ddp(join))

    frameworks.on_ranks(work)


def passes(loader):
    seen = {epoch: list(loader) for epoch in range(2)}
    assert len(loader) == len(seen[0])
    return seen


@pytest.mark.parametrize("even_batches", [True, False])
def test_accelerate_sees_every_item(frameworks, even_batches):
    from accelerate import Accelerator, DataLoaderConfiguration

    early = by_length()

    def work(rank, join):
        join()
        accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(even_batches=even_batches))
        loaders = early, by_length(), by_length(num_workers=1), by_length(sampler(rank=rank, world_size=2))
        return [*(passes(accelerator.prepare(loader)) for loader in loaders), passes(by_length())]

    for results in zip(*frameworks.on_ranks(work), strict=True):
        assert_shared_out(list(results))


def test_accelerate_resumes_and_divides_a_sampler_of_one_rank(frameworks):
    from accelerate import Accelerator

    def work(rank, join):
        join()
        accelerator = Accelerator(cpu=True)
        resumed, undivided = accelerator.prepare(by_length(), by_length(sampler(world_size=1)))
        resumed.set_epoch(2)
        return list(accelerator.skip_first_batches(resumed, 3)), list(undivided)

    for rank, (resumed, undivided) in enumerate(frameworks.on_ranks(work)):
        assert resumed == epochs(3, rank=rank, world_size=2)[2][3:]
        assert undivided == (epochs(1)[0] + epochs(1)[0][:1])[rank::2]


def cropped(**options):
    from melstream import Extractor
    from melstream.torch import Collate
    from torch.utils.data import DataLoader

    collate = Collate(Extractor("kaldi-fbank"), duration=1, waveforms=options.pop("waveforms", False))
    return DataLoader([(SPEECH, 3)] * 8, batch_size=4, collate_fn=collate, **options)


@pytest.mark.parametrize("precision", ["32-true", "bf16-true"])
@pytest.mark.parametrize("waveforms", [False, True])
def test_lightning_trains_on_collate(frameworks, precision, waveforms):
    batch = frameworks.fit(cropped(waveforms=waveforms), max_epochs=1, precision=precision)[0][0]
    assert batch.features.shape == (4, 98, 23) and batch.mask.all() and batch.labels.tolist() == [3] * 4
    assert batch.status[0].error is None


def test_each_rank_has_crops_of_its_own_and_rank_0_those_of_one_process(frameworks):
    import torch
    from accelerate import Accelerator

    def offsets(**options):
        torch.manual_seed(1)
        return next(iter(cropped(**options))).offsets.tolist()

    def work(rank, join):
        join()
        prepared = next(iter(Accelerator(cpu=True).prepare(cropped())))
        spawned = pickle.loads(pickle.dumps(cropped().collate_fn))
        assert spawned._parents_rank == rank
        return offsets(), offsets(num_workers=1), prepared.offsets.tolist()

    first, second = frameworks.on_ranks(work)
    assert first[:2] == (offsets(), offsets(num_workers=1))
    assert all(set(ours).isdisjoint(theirs) for ours, theirs in zip(first, second, strict=True))

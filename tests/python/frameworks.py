"""Training under Lightning, and running on several ranks that talk over loopback."""

import os
import pickle
import tempfile
import time
from pathlib import Path

import pytorch_lightning as lightning
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

RANKS = 2


def on_ranks(work):
    """What `work(rank, join)` returns in each of two forked processes. `join()` starts torch.distributed."""

    def run(rank, folder):
        place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": RANKS, "LOCAL_WORLD_SIZE": RANKS}
        os.environ.update({name: str(value) for name, value in place.items()})
        os.environ.update(MASTER_ADDR="127.0.0.1", GLOO_SOCKET_IFNAME="lo")
        torch.set_num_threads(1)  # The parent's pool of threads is not here.

        def join():
            # The ranks meet in a file, since torch's own meeting place listens on every address.
            torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=RANKS)

        Path(folder, str(rank)).write_bytes(pickle.dumps(work(rank, join)))
        torch.distributed.barrier()

    with tempfile.TemporaryDirectory() as folder:
        ranks = torch.multiprocessing.start_processes(run, (folder,), RANKS, join=False, start_method="fork")
        deadline = time.monotonic() + 300
        try:
            while not ranks.join(1):
                assert time.monotonic() < deadline, "the ranks wait for each other"
        finally:
            for process in ranks.processes:
                process.kill()
        return [pickle.loads(Path(folder, str(rank)).read_bytes()) for rank in range(RANKS)]


class Recorder(lightning.LightningModule):
    """Keeps each epoch's batches in `seen`."""

    def __init__(self, make_loader=None):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.make_loader = make_loader
        self.seen = {}

    def train_dataloader(self):
        return self.make_loader()

    def predict_dataloader(self):
        return self.make_loader()

    def training_step(self, batch, index):
        self.seen.setdefault(self.current_epoch, []).append(batch)
        return self.weight.sum()

    def predict_step(self, batch, index):
        return batch

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def trainer(**options):
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    return lightning.Trainer(accelerator="cpu", **quiet | options)


def fit(loader, resume=None, **options):
    """Each epoch's batches. `loader` is a DataLoader, or a function that the module's train_dataloader calls."""
    model = Recorder(loader)
    trainer(**options).fit(model, None if callable(loader) else loader, ckpt_path=resume)
    return model.seen


def ddp(join):
    """A trainer's options for DDP inside `on_ranks`. As in any run, torch.distributed starts only within `fit`."""

    class Joining(DDPStrategy):
        def setup_distributed(self):
            join()
            super().setup_distributed()

    return {"strategy": Joining(cluster_environment=LightningEnvironment()), "devices": RANKS}

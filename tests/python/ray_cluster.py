"""The body of test_ray.py, which runs it in a network namespace of its own."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import melstream
import melstream.ray
import numpy as np
import ray
from ray.cluster_utils import Cluster
from sounds import assert_same, noise, write_wav

FILES = 120


class Doomed(melstream.Extractor):
    """Notes where each copy of itself is made, and kills the first process that comes to the middle file."""

    def __setstate__(self, state):
        super().__setstate__(state)
        self.noted = False

    def batch(self, items, *arguments):
        if not self.noted:
            self.noted = True
            with open(self.folder / "copies", "a") as log:
                print(ray.get_runtime_context().get_node_id(), os.getpid(), file=log)
        if str(items[0]).endswith(f"/{FILES // 2}.wav") and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().batch(items, *arguments)


def make_corpus(folder):
    rng = np.random.default_rng(0)
    folder.mkdir()
    # The first files have one length, so that some blocks hold one shape and others many.
    lengths = [16000] * 24 + list(rng.integers(0, 60000, FILES - 24))
    rates = [16000] * 24 + list(rng.choice([8000, 22050, 44100], FILES - 24))
    good = [write_wav(folder / f"{i}.wav", noise(lengths[i], i, "int16"), int(rates[i])) for i in range(FILES)]
    (folder / "bad.wav").write_text("<html></html>")
    return [str(path) for path in good]


def check_paths_to_parquet(folder, good):
    extractor = Doomed("whisper")
    extractor.folder = folder
    bad = [str(folder / "audio/bad.wav"), str(folder / "missing.wav"), None]
    paths = ray.data.from_items([{"path": path, "id": i} for i, path in enumerate(good + bad)], override_num_blocks=30)
    # Each node has one slot, so that the two actors cannot share a node.
    features = melstream.ray.extract(paths, extractor, actors=2, batch_size=4, resources={"slot": 1})
    features.write_parquet(str(folder / "parquet"))

    rows = sorted(ray.data.read_parquet(str(folder / "parquet")).take_all(), key=lambda row: row["id"])
    assert [row["path"] for row in rows] == good + bad
    for row in rows[:FILES]:
        assert_same(row["features"], extractor.from_file(row["path"]))
        assert (row["length"], row["cut"], row["error"]) == (row["features"].shape[1], False, None)
    for row, word in zip(rows[FILES:], ["bad.wav", "missing.wav", "null"], strict=True):
        assert word in row["error"] and row["length"] == 0 and row["features"].shape == (80, 0)

    nodes, processes = zip(*(line.split() for line in (folder / "copies").read_text().splitlines()), strict=True)
    assert (folder / "killed").exists()
    assert len(set(nodes)) == 2
    assert len(set(processes)) == len(processes) <= 3, "one extractor for each actor, and one for the replacement"


def check_bytes_to_torch(folder, good):
    extractor = melstream.Extractor()
    paths = [*good[20:40], str(folder / "audio/bad.wav")]
    files = ray.data.from_items([{"bytes": Path(path).read_bytes(), "id": i} for i, path in enumerate(paths)])
    features = melstream.ray.extract(files, extractor, "bytes", max_frames=150).materialize()
    assert features.columns() == ["id", "features", "length", "cut", "error", "damage", "doubt"]
    (batch,) = features.drop_columns(["error", "damage", "doubt"]).iter_torch_batches(batch_size=32, device="cpu")
    order = batch["id"].argsort()
    expected = extractor.batch(paths, 150, "skip")
    assert_same(batch["features"][order].numpy(), expected.features)
    assert_same(batch["length"][order].numpy(), expected.lengths)
    assert batch["cut"][order].tolist() == [status.cut for status in expected.status]


def main(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the cluster must have no network but loopback"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    socket.sethostname("localhost")  # Any other name would be looked up in the DNS.
    good = make_corpus(folder / "audio")
    node = {"num_cpus": 2, "resources": {"slot": 1}, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    try:
        cluster.add_node(**node)
        ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
        check_paths_to_parquet(folder, good)
        check_bytes_to_torch(folder, good)
    finally:
        ray.shutdown()
        cluster.shutdown()
    print("all rows are right")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

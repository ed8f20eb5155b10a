"""melstream.ray on a cluster of two nodes."""

import os
import tempfile
from pathlib import Path

import pytest
from melstream import Extractor, Segment
from sounds import SPEECH, assert_same, run_python

pytestmark = pytest.mark.ray


def test_two_nodes_with_a_worker_killed_midway():
    # Ray's sockets live under this folder, and pytest's own paths are too long for a socket.
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        # Without this file Ray asks the cloud metadata services where it runs, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_worker_niceness": "0",  # By default the workers starve on a busy machine.
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Take the loopback address, rather than look for a route out.
        }
        isolated = ["unshare", "--net", "--uts", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        isolated += ["env", "-i", *(f"{name}={value}" for name, value in environment.items())]
        assert run_python("ray_cluster.py", home, prefix=isolated).endswith("all rows are right\n")


def test_the_actor_takes_offset_and_duration_columns():
    import pyarrow as pa
    from melstream.ray import ExtractFeatures

    extractor = Extractor()
    table = pa.table({"path": [str(SPEECH)] * 3, "from": [1.5, None, -1], "for": [None, 0.5, 1]})
    rows = ExtractFeatures(extractor, "path", 600, "from", "for")(table)
    wanted = extractor.batch([Segment(SPEECH, 1.5), Segment(SPEECH, 0, 0.5)], 600)
    assert rows["length"].to_pylist() == [*wanted.lengths, 0] and "offset" in rows["error"][2].as_py()
    assert_same(rows["features"].chunk(0).to_numpy()[:2], wanted.features)

"""The command gives a request what from_file gives it, alone, among others, in shards and after a stop."""

import io
import json
import os
import subprocess
from pathlib import Path

import awkward
import numpy as np
import pytest
from answers import digest

PROGRAM = os.environ.get("MELSTREAM", Path(__file__).resolve().parents[2] / "build" / "melstream")


def extract(case, *words):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in case.options]
    line = [PROGRAM, "extract", "--preset=whisper", f"--on-damage={case.on_damage}", *flags, *map(str, words)]
    return subprocess.run(line, capture_output=True, timeout=120)


def test_a_piped_webm_takes_no_temporary_file(recording, tmp_path):
    path, env = recording("plain.webm"), {**os.environ, "TMPDIR": str(tmp_path / "nowhere")}
    for source, output in [("-", "piped.npy"), (path, "stored.npy")]:
        line = [PROGRAM, "extract", source, "-o", tmp_path / output]
        subprocess.run(line, input=path.read_bytes(), env=env, timeout=120, check=True)
    assert (tmp_path / "piped.npy").read_bytes() == (tmp_path / "stored.npy").read_bytes()


def write_manifest(case, folder, indices):
    rows = [
        {"path": str(case.path), "id": f"{index:02}", "offset": offset, "duration": duration}
        for index, (offset, duration) in enumerate(awkward.PARTS)
    ]
    (folder / "rows.jsonl").write_text("".join(json.dumps(rows[index]) + "\n" for index in indices))
    return folder / "rows.jsonl"


def assert_row(row, folder, expected):
    """The command's own policy is that a segment which the audio falls well short of is an error."""
    doubt, note = expected.doubt or "", row.get("error") or row.get("warning") or ""
    shortfall = float(doubt.split("lacks the last ")[1].split()[0]) if "lacks the last" in doubt else 0
    if expected.error:
        assert expected.error in row["error"]
    elif "starts after the end" in doubt and "starts at" in note:
        assert "error" in row
    elif shortfall > 0.5 and not expected.damage:
        assert "are asked for, but the audio ends" in row["error"]
    else:
        assert digest(np.load(folder / row["output"])) == expected.features
        assert bool(row.get("damaged")) == bool(expected.damage) and (expected.damage or "") in note
        assert ("ends before the segment" in note) == (shortfall > 0)


@pytest.mark.parametrize("way", ["together", "shards", "resumed"])
def test_a_manifest(case, way, tmp_path):
    everything, out = range(len(awkward.PARTS)), tmp_path / "out"
    if way == "resumed":
        extract(case, "--manifest", write_manifest(case, tmp_path, everything[1::2]), "-o", out)
    for flags in [["--shard=0/2"], ["--shard=1/2"]] if way == "shards" else [[]]:
        extract(case, "--manifest", write_manifest(case, tmp_path, everything), *flags, "-o", out)
    rows = [json.loads(line) for file in out.glob("manifest*.jsonl") for line in file.read_text().splitlines()]
    assert sorted(int(row["id"]) for row in rows) == list(everything)
    for row in rows:
        assert_row(row, out, case.expected[int(row["id"])])


@pytest.mark.parametrize("index", [2, 8])
def test_an_offset_and_a_duration(case, index):
    (offset, duration), expected = awkward.PARTS[index], case.expected[index]
    done = extract(case, case.path, "--offset", offset, "--duration", duration, "-o", "-")
    if expected.error:
        assert done.returncode == 1 and expected.error in done.stderr.decode()
    else:
        assert digest(np.load(io.BytesIO(done.stdout))) == expected.features
        # As in from_file, --duration may run past the end without a word.
        notes = [note for note in expected[2:] if note and "the segment" not in note]
        assert all(note in done.stderr.decode() for note in notes) and bool(notes) == bool(done.stderr)

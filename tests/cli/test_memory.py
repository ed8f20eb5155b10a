"""Peak resident memory. `pytest -s` shows the figures.

MELSTREAM_LONG=1 runs ten hours, 100,000 files, a million rows and a shard of 10 GB.
"""

import os
import re
import resource
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import numpy as np
import pytest
from command import LONG, RAW, manifest, noise, run, start, write_wav

MIB = 1024  # all figures are in KiB
MINUTES = 600 if LONG else 20
FILES = 100_000 if LONG else 6_000

pytestmark = pytest.mark.plain


def peak_in(message):
    return int(re.search(r"VmHWM:\s*(\d+) kB", message)[1])


def peak_for_minutes(minutes, words, environment):
    minute = noise(16000 * 60).tobytes()
    with start(*words, *RAW, "--temp-dir=.", "-", stdin=subprocess.PIPE, env=environment) as process:
        for _ in range(minutes):
            process.stdin.write(minute)
        message = process.communicate()[1].decode()
    assert process.returncode == 0, message
    return peak_in(message)


@pytest.mark.parametrize(
    ("words", "frames_a_minute"),
    [
        ("extract --preset=logmel", 6000),
        ("extract --preset=whisper", 6000),
        ("extract --preset=parakeet", 6000),
        ("extract --preset=librosa-mfcc", 60 * 22050 / 512),
        ("stats", None),
        ("plot", None),
    ],
)
def test_memory_does_not_grow_with_the_clip(preload, words, frames_a_minute):
    arguments = [*words.split(), "-o", "out.npy"]
    short = peak_for_minutes(1, arguments, preload("peak_memory"))
    long = peak_for_minutes(MINUTES, arguments, preload("peak_memory"))
    print(f"\n{words}: {short} KiB for 1 minute, {long} KiB for {MINUTES}")
    if frames_a_minute:
        assert abs(max(np.load("out.npy", mmap_mode="r").shape) - MINUTES * frames_a_minute) <= 1
    os.remove("out.npy")
    assert long <= 16 * MIB and abs(long - short) <= 512


def make_short_files(folder, count):
    content = write_wav("short.wav", noise(1600)).read_bytes()
    for i in range(count):
        path = Path(f"{folder}/speaker-{i // 500:04}/utterance-{i:08}.wav")
        if i % 500 == 0:
            path.parent.mkdir(parents=True)
        path.write_bytes(content)


def measure(words, environment):
    """Peak memory, and processor seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = peak_in(run(*words, "--jobs=2", env=environment).stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return peak, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def test_memory_does_not_grow_with_the_corpus(preload):
    runs = ["extract {0} -o {0}-npy", "extract {0} -o {0}-npy", "extract {0} --format=ark -o {0}-ark", "stats {0} -o s"]
    make_short_files("few", 1000)
    make_short_files("many", FILES)
    for words in runs:
        few, many = (measure(words.format(name).split(), preload("peak_memory")) for name in ("few", "many"))
        print(f"\n{words}: {few[0]} KiB, {few[1]:.3f} s for 1000 files; {many[0]} KiB, {many[1]:.3f} s for {FILES}")
        assert many[0] <= 32 * MIB and many[0] - few[0] <= 8 * MIB
    assert len(manifest("many-npy")) == len(manifest("many-ark")) == FILES
    for folder in ("many", "many-npy", "many-ark"):
        shutil.rmtree(folder)


def test_more_rows_than_one_merge_takes_come_out_in_order(preload):
    """Long names of missing files, so that 4,500 rows fill the sorter's mebibyte more than 32 times."""
    paths = [f"{i * 7919 % 10007}-{'x' * (3500 + i % 499)}" for i in range(4500)]
    listing = "\n".join(paths).encode()
    done = run("extract", "--list=-", "-o", "out", input=listing, env=preload("peak_memory"), status=1)
    assert [row["id"] for row in manifest("out")] == sorted(paths)
    assert peak_in(done.stderr) <= 16 * MIB
    shutil.rmtree("out")


def test_memory_does_not_grow_with_the_manifest(preload):
    write_wav("a.wav", noise(16000))
    for rows in (100_000, 1_000_000) if LONG else (1_000, 10_000):
        with open("rows.jsonl", "w") as file:
            for i in range(rows):
                name, offset = i * 7919 % 1_000_003, i % 90 / 100
                print(
                    f'{{"id": "u{name}", "path": "a.wav", "offset": {offset}, "duration": 0.03, "text": "{i}"}}',
                    file=file,
                )
        words = ["extract", "--manifest=rows.jsonl", "--format=ark", "--n-mels=4", "-o", "out"]
        peak, seconds = measure(words, preload("peak_memory"))
        print(f"\n{rows} rows: {peak} KiB, {seconds:.2f} s")
        with open("out/feats.scp") as index:
            assert peak <= 32 * MIB and sum(1 for _ in index) == rows
        shutil.rmtree("out")
    os.remove("rows.jsonl")


def test_memory_does_not_grow_with_kaldis_recordings(preload):
    write_wav("a.wav", noise(16000))
    count = 1_000_000 if LONG else 20_000
    with open("wav.scp", "w") as recordings, open("segments", "w") as segments:
        for i in range(count):
            print(f"r{i} a.wav", file=recordings)
            print(f"u{i} r{i * 7919 % count} 0 0.03", file=segments)
    words = ["extract", "--list=wav.scp", "--segments=segments", "--format=ark", "--n-mels=4", "-o", "out"]
    peak, seconds = measure(words, preload("peak_memory"))
    print(f"\n{count} recordings: {peak} KiB, {seconds:.2f} s")
    with open("out/feats.scp") as index:
        assert peak <= 32 * MIB and sum(1 for _ in index) == count
    shutil.rmtree("out")


def test_memory_does_not_grow_with_the_shard(preload):
    """The shard comes through a pipe, and gives few features, so that it takes no room on the disk."""
    content = write_wav("a.wav", noise(256_000 - 22)).read_bytes()
    os.mkfifo("shard.tar")

    def feed(members):
        with open("shard.tar", "wb") as pipe:
            for i in range(members):
                member = tarfile.TarInfo(f"{i}.wav")
                member.size = len(content)
                pipe.write(member.tobuf() + content)
            pipe.write(bytes(1024))

    for members in (2_000, 20_000) if LONG else (20, 200):
        threading.Thread(target=feed, args=[members], daemon=True).start()
        peak, seconds = measure(
            ["extract", "shard.tar", "--n-mels=4", "--hop-length=4000", "-o", "out"], preload("peak_memory")
        )
        print(f"\n{members * len(content) / 1e9:.2f} GB: {peak} KiB, {seconds:.2f} s")
        assert peak <= 32 * MIB and manifest("out")[0]["clips"] == members

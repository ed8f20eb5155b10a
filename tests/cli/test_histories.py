"""Random histories of edits, runs, shards and kills. Between the steps, Corpus must never give features that do not
belong to their fields and the folder's settings; and in the end, the folder must be that of a fresh run."""

import io
import json
import os
import random
import signal
import subprocess
import tarfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from command import LONG, LOOKALIKES, contents, line, noise, plant, run, write_wav

pytestmark = pytest.mark.plain
SETTINGS = [(form, gain) for form in ("npy", "ark") for gain in (1, 2)]


class World:
    """The inputs. Each clip is noise of a length that no other has, and its fields say which."""

    def __init__(self, chance):
        self.chance, self.lengths = chance, iter(range(800, 10**6, 160))
        self.files, self.rows = set(), {}
        for _ in range(4):
            self.edit_file()
            self.edit_manifest()
        self.edit_shard()

    def clip(self, path):
        length = next(self.lengths)
        write_wav(path, noise(length, seed=length))
        return length

    def edit_file(self):
        name = f"speaker{self.chance.randrange(2)}/take{self.chance.randrange(3)}"
        self.clip(f"in/{name}.wav")
        self.files.add(name)

    def delete_file(self):
        if len(self.files) > 1:
            name = self.chance.choice(sorted(self.files))
            os.remove(f"in/{name}.wav")
            self.files.remove(name)

    def edit_manifest(self):
        name = f"row{self.chance.randrange(4)}"
        if name in self.rows and len(self.rows) > 1 and self.chance.random() < 0.4:
            del self.rows[name]
        else:
            length = self.clip("listed.wav")
            os.rename("listed.wav", f"{length}.wav")
            self.rows[name] = {"id": name, "path": f"{length}.wav", "cls": length}
        self.write_manifest(self.chance.random() < 0.3)

    def write_manifest(self, has_bad_line):
        Path("rows").write_text("".join(json.dumps(row) + "\n" for row in self.rows.values()) + "{\n" * has_bad_line)

    def edit_shard(self):
        with tarfile.open("shard.tar", "w") as shard:
            for key in range(self.chance.randrange(1, 4)):
                label = b"%d" % self.clip("member.wav")
                shard.add("member.wav", f"key{key}.wav")
                member = tarfile.TarInfo(f"key{key}.cls")
                member.size = len(label)
                shard.addfile(member, io.BytesIO(label))


def words_for(form, gain):
    shards = ["shard.tar"] if form == "npy" else []
    return ["extract", "in", "--manifest=rows", *shards, f"--format={form}", f"--gain={gain}", "--n-mels=8"]


def read_back(corpus):
    """An item may be refused, but one that is given is right. Returns how many were."""
    count = 0
    for index in range(len(corpus)):
        try:
            item = corpus[index]
        except (ValueError, RuntimeError, FileNotFoundError):
            continue
        length = item.fields.get("cls", (item.length - 1) * 160)
        assert np.array_equal(item.features, corpus.extractor(noise(length, seed=length)[:, 0])), item.id
        assert len(item.features) == item.length
        count += 1
    return count


def open_corpus(melstream):
    """With whether it warned. Either may be None."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            corpus = melstream.Corpus("out")
        except (ValueError, FileNotFoundError):
            return None, None
    assert corpus.extractor  # It is read now, while the folder has the settings that the corpus was opened with.
    return corpus, bool(warned)


@pytest.mark.parametrize("seed", range(400 if LONG else 12))
def test_any_history_ends_equal_to_a_fresh_run(preload, seed):
    import melstream

    chance = random.Random(seed)
    world, settings, mine = World(chance), chance.choice(SETTINGS), {}
    subprocess.run(line(*words_for(*settings), "-o", "out"), capture_output=True)
    earlier, _ = open_corpus(melstream)
    edits = [world.edit_file, world.delete_file, world.edit_manifest, world.edit_shard]
    for _ in range(24):
        event = chance.choice(["run", "run", "shard", "shard", "gather", "settings", "plant", "edit", "edit", "edit"])
        if event == "settings":
            settings = chance.choice(SETTINGS)
        elif event == "plant":
            mine |= plant([chance.choice([*LOOKALIKES, "notes.txt", "speaker0/mine.npy"])])
        elif event == "edit":
            chance.choice(edits)()
        else:
            count = chance.choice([2, 3]) if event == "shard" else 1
            words = [*words_for(*settings), "--overwrite", f"--shard={chance.randrange(count)}/{count}"]
            words += [*["--prune"] * chance.randrange(2), "-o"]
            words = line(*(["gather"] if event == "gather" else words), "out", "--jobs=1")
            done = subprocess.run(
                words, env=preload("kill_at", KILL_AT=str(chance.randrange(1, 60))), capture_output=True
            )
            assert done.returncode in (0, -signal.SIGKILL) or b"valid JSON" in done.stderr or event == "gather", (
                done.stderr
            )
            corpus, has_warned = open_corpus(melstream)
            for each in filter(None, (earlier, corpus)):
                read_back(each)
            if event == "run" and done.returncode >= 0:
                assert has_warned is False and read_back(corpus) == len(corpus)
            earlier = corpus or earlier
        assert mine.items() <= contents("out").items()

    world.write_manifest(False)
    run(*words_for(*settings), "-o", "fresh")
    count = chance.choice([1, 2])
    for shard in range(count):
        run(*words_for(*settings), "--overwrite", "--prune", f"--shard={shard}/{count}", "-o", "out")
    assert open_corpus(melstream)[0].ids == melstream.Corpus("fresh").ids
    run("gather", "out")
    assert contents("out") == contents("fresh") | mine

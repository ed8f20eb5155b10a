"""Manifests, and Kaldi's segments."""

import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import SAMPLE, contents, cut_short, features, identities, manifest, noise, rewritten, run, start, write_wav

HEADER = ["id", "path", "offset", "duration", "text"]
ROWS = [
    ["u1", "a.wav", "0.25", "0.5", 'she said "yes, or no; maybe"'],
    ["u2", "sub/b é.wav", "0", "1.125", "two\nlines"],
    ["u3", "a.wav", "0.5", "1", "音 🎵"],
]


@pytest.fixture(autouse=True)
def recordings():
    write_wav("data/a.wav", noise(44100), 22050)
    write_wav("data/sub/b é.wav", noise(32000, 2, seed=1))


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def jsonl(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


def extract(content, *words, status=0, output="out"):
    Path("data/rows").write_bytes(content if isinstance(content, bytes) else content.encode())
    return run("extract", "--manifest=data/rows", *words, "-o", output, status=status).stderr


OBJECTS = [dict(zip(HEADER, [*row[:2], float(row[2]), float(row[3]), row[4]], strict=True)) for row in ROWS]
WITH_COMMAS = [HEADER, *([*row[:2], *(time.replace(".", ",") for time in row[2:4]), row[4]] for row in ROWS)]
WITH_ENDS = [["ID", "File Name", "Start", "END", "text"], *([*r[:3], float(r[2]) + float(r[3]), r[4]] for r in ROWS)]
SAVED_AS = {
    "jsonl": jsonl(OBJECTS),
    "jsonl-unescaped": "\ufeff\n" + jsonl(OBJECTS, ensure_ascii=False, separators=(",", ":")).replace("\n", "\r\n\r\n"),
    "jsonl-nested": jsonl(
        {"audio": {"path": row["path"]}, **{k: v for k, v in row.items() if k != "path"}} for row in OBJECTS
    ),
    "tsv": table(delimiter="\t"),
    "all-quoted": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "old-mac": table().replace("\r\n", "\n").replace("\n", "\r").rstrip(),
    "semicolons": "sep=;\n" + table(WITH_COMMAS, delimiter=";"),
    "quoted-decimal-commas": table(WITH_COMMAS),
    "utf-16": table(delimiter="\t").encode("utf-16"),
    "utf-16-be": ("\ufeff" + table()).encode("utf-16-be"),
    "title": table([["Audio", "", ""], ["", ""], HEADER, [""] * 5, *ROWS, [], [""] * 5]),
    "margins": table(["", *row, "", ""] for row in [["Spring, 2020"], HEADER, *ROWS]),
    "spaces": table(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "joined": table([HEADER, ROWS[0]]) + "\ufeff" + table([HEADER, *ROWS[1:]]),
    "ends": table(WITH_ENDS),
    "backslashes": table().replace("/", "\\"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_it_was_saved_it_gives_the_same(form):
    extract(table(), output="clean")
    extract(SAVED_AS[form])
    assert manifest("out") == manifest("clean") and contents("out", "*.npy") == contents("clean", "*.npy")


def test_each_row_is_its_stretch_and_keeps_its_fields():
    extract(table())
    for (name, path, offset, duration, text), row in zip(ROWS, manifest("out"), strict=True):
        wanted = features(f"data/{path}", "--offset", offset, "--duration", duration)
        assert np.array_equal(np.load(f"out/{name}.npy"), wanted)
        assert (row["start"], row["duration"], row["fields"]) == (float(offset), float(duration), {"text": text})


def test_common_voice_as_it_comes():
    for name in "abc":
        write_wav(f"data/clips/{name}.mp3", noise(800))
    sentences = ['"Open, and never closed', 'until the next row ends"', '"Well," she said.']
    rows = [f"x\t{name}.mp3\t{sentence}\t\n" for name, sentence in zip("abc", sentences, strict=True)]
    extract("client_id\tpath\tsentence\tsegment\n" + "".join(rows))
    assert [(row["id"], row["fields"]["sentence"]) for row in manifest("out")] == list(
        zip("abc", sentences, strict=True)
    )


def test_ids_come_from_paths_and_times_and_paths_from_two_folders():
    rows = [{"audio_filepath": "a.wav", "offset": 0.1, "duration": 0.2}, {"audio_filepath": "a.wav", "offset": 1}]
    extract(jsonl([*rows, {"audio_filepath": "data/a.wav", "labels": [1, {"b": None}]}]))
    assert [row["id"] for row in manifest("out")] == ["a-100-300", "a-1000-end", "data/a"]
    assert manifest("out")[2]["fields"] == {"labels": [1, {"b": None}]}


@pytest.mark.parametrize(("duration", "taken"), [(1.96, 2), (2.04, 2), (2.4, 2), (1.5, 1.5)])
def test_a_duration_that_rounds_the_length_means_the_whole_file(duration, taken):
    message = extract(jsonl([{"path": "a.wav", "duration": duration}]))
    assert np.array_equal(np.load("out/a.npy"), features("data/a.wav", "--duration", taken))
    assert ("warning" in message) == (duration > 2.1)


def test_flags_name_unusual_columns():
    content = table([["utt", "clip", "from", "to", "duration", "path"], ["u", "a.wav", "1", "1.5", "2", "x"]])
    extract(content, "--id-column=utt", "--path-column=CLIP", "--offset-column=from", "--end-column=to")
    (row,) = manifest("out")
    assert (row["id"], row["seconds"], row["fields"]) == ("u", 0.5, {"duration": "2", "path": "x"})
    assert "--id-column" in extract(content, "--id-column=name", status=2)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"x,a.wav,soon,1", "must be seconds"),
        (b"x,a.wav,-1,1", "must be seconds"),
        (b"x,a.wav,0,0", "duration is 0"),
        (b"x,,0,1", "no path"),
        (b"x,a.wav,0,5,1,25,text", "7 cells"),
        (b'x,a.wav,0,1,"open', "never closed"),
        (b"x,a.wav,0,1,caf\xe9", "UTF-8"),
        (b"x,gone.wav,0,1", "No such file"),
        (b"x,a.wav,5,1", "after the audio has ended"),
        (b"x,a.wav,1,2", "the audio ends after 1 s"),
        (b'{"path": "a.wav", "text": "cut', "JSON"),
        (b'{"path": ["a.wav"]}', "single value"),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_the_rest_go_on(row, cause):
    good = (jsonl(OBJECTS) if row.startswith(b"{") else table()).encode().splitlines(True)
    message = extract(b"".join([*good[:2], row + b"\n", *good[2:]]), status=1)
    assert "data/rows, line 3: " in message and cause in message and "3 converted, 1 failed" in message


def test_a_mended_row_leaves_no_error_behind():
    extract(table([HEADER, ROWS[0], ["u2", "a.wav", "soon"]]), status=1)
    extract(table())
    assert [row["status"] for row in manifest("out")] == ["ok"] * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("clip,text\na.wav,x\n", "--path-column"),
        ('{"clip": "a.wav"}\n' * 3, "--path-column"),
        ("a.wav\n" * 99, "--list"),
        (json.dumps(OBJECTS, indent=1), "JSON array"),
        (json.dumps(OBJECTS[0], indent=1), "not JSONL"),
        ("PK\3\4\0\0", "not a text file"),
        ('path,text\na.wav,"' + "long\n" * 300_000, "1 MiB"),
    ],
    ids=range(7),
)
def test_what_is_no_manifest_gets_one_message(content, cause):
    (message,) = extract(content, status=2).splitlines()
    assert cause in message and not Path("out").exists()


def test_an_endless_row_is_refused_at_once():
    with start("extract", "--manifest=-", "-o", "out", stdin=subprocess.PIPE, bufsize=0) as process:
        with pytest.raises(BrokenPipeError):
            for _ in range(64):
                process.stdin.write(b"{" * 65536)
        assert process.wait() == 2 and b"1 MiB" in process.stderr.read()


@pytest.mark.parametrize("form", ["jsonl", "tsv", "all-quoted"])
def test_a_manifest_given_as_a_list_is_told_so(form):
    (message,) = run("extract", "--list=-", "-o", "out", input=SAVED_AS[form].encode(), status=2).stderr.splitlines()
    assert "--manifest" in message


@pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
def test_jobs_shards_and_later_runs(form):
    times = np.random.default_rng(0).uniform(0.05, 0.95, (40, 2))
    rows = [
        {"id": i, "path": ROWS[i % 2][1], "offset": a, "duration": b, "text": "é" * 80_000 * (i == 7)}
        for i, (a, b) in enumerate(times)
    ]
    extract(jsonl(rows), form, "--jobs=1", output="one")
    for shard in range(3):
        extract(jsonl(rows), form, "--jobs=3", f"--shard={shard}/3")
    run("gather", "out")
    assert contents("out") == contents("one")

    before = identities("out")
    rows[3]["duration"] += 0.01
    rows[4]["text"] = "corrected"
    assert "1 converted, 39 skipped" in extract(jsonl(rows), form)
    assert rewritten("out", before) == (["3.npy"] if "npy" in form else [])
    extract(jsonl(rows), form, output="fresh")
    assert contents("out") == contents("fresh")


def test_damage_costs_only_the_segments_that_it_touches():
    cut_short(shutil.copy(SAMPLE, "data/a.flac"))
    content = jsonl({"id": i, "path": "a.flac", "offset": i, "duration": 0.5} for i in (0, 1, 3, 4))
    assert "2 converted, 2 failed" in extract(content, status=1)


def test_kaldis_segments():
    Path("wav.scp").write_text("r1 data/a.wav\nr2\tdata/sub/b é.wav\nunused gone.wav\npiped sox a |\n")
    lines = [
        "u3 r1 0.5 1.5",
        "u1\tr1 0.25 0.75",
        "u2 r2 0.0 1.125",
        "rest r2 1 -1",
        "x r9 0 1",
        "y r1 2 1",
        "z piped 0 1",
        "w r1 0",
    ]
    Path("segments").write_text("\r\n".join(lines))
    message = run("extract", "--list=wav.scp", "--segments=segments", "-o", "kaldi", status=1).stderr
    for words in (
        'line 5: no list has the recording "r9"',
        "line 6: it ends at 1 s",
        "command pipe",
        "line 8",
        "4 failed",
    ):
        assert words in message
    assert np.array_equal(np.load("kaldi/rest.npy"), features("data/sub/b é.wav", "--offset=1"))
    os.remove("kaldi/rest.npy")
    extract(table())
    assert contents("kaldi", "*.npy") == contents("out", "*.npy")


def test_stats_measure_the_segments():
    extract(table())
    frames = np.concatenate([np.load(f"out/{row[0]}.npy") for row in ROWS])
    for jobs in (1, 3):
        run("stats", "--manifest=data/rows", "--jobs", jobs, "-o", f"{jobs}.npy")
    np.testing.assert_allclose(np.load("1.npy"), [frames.mean(0), frames.std(0)], rtol=1e-4, atol=1e-5)
    assert Path("1.npy").read_bytes() == Path("3.npy").read_bytes()

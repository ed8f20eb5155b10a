"""Tables as corpora publish them, and columns that can be read in two ways."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import contents, features, manifest, noise, run, start, write_wav


@pytest.fixture(autouse=True)
def recordings():
    write_wav("data/a.wav", noise(44100), 22050)
    write_wav("data/b.wav", noise(32000, 2, seed=1))


def extract(content, *words, name="rows", status=0, output="out", **options):
    Path("data", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return run("extract", f"--manifest=data/{name}", *words, "-o", output, status=status, **options).stderr


def rows(*keys):
    return [tuple(row.get(key) for key in keys) for row in manifest("out")]


def assert_is(name, path, *words):
    assert np.array_equal(np.load(f"out/{name}.npy"), features(path, *words))


def test_ljspeech():
    write_wav("data/wavs/LJ001-0001.wav", noise(800))
    write_wav("data/wavs/LJ001-0002.wav", noise(900))
    texts = ['"Printing, in one sense, differs', '"so" it is"']
    content = "".join(f"LJ001-000{number}|{text}|{text.upper()}\n" for number, text in enumerate(texts, 1))
    flags = ["--columns=id,text,normalized", "--path-template=wavs/{id}.wav"]
    assert "warning" not in extract(content, *flags, name="metadata.csv")
    assert rows("id", "fields") == [
        (f"LJ001-000{number}", {"text": text, "normalized": text.upper()}) for number, text in enumerate(texts, 1)
    ]
    assert "--columns" in extract(content, status=2)


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_without_a_header_has_quotes_but_for_pipes(separator):
    extract(f'a.wav{separator}"x{separator} y|z"\nb.wav\n', "--columns", "path, text")
    assert rows("id", "fields") == [("a", {"text": f"x{separator} y|z"}), ("b", {"text": ""})]


def test_esc_50():
    write_wav("audio/1-100032-A-0.wav", noise(800))
    content = "filename,fold,target,category,esc10,src_file,take\n1-100032-A-0.wav,1,0,dog,True,100032,A\n"
    assert "--audio-root" in extract(content, status=1) and not Path("out").exists()
    assert "warning" not in extract(content, "--audio-root=audio")
    assert_is("1-100032-A-0", "audio/1-100032-A-0.wav")
    assert "not a folder" in extract(content, "--audio-root=audi", status=2)


def test_urbansound8k():
    write_wav("audio/fold5/100032-3-0-0.wav", noise(800))
    content = "slice_file_name,fsID,start,end,salience,fold,class\n100032-3-0-0.wav,100032,58.5,62.5,1,5,dog_bark\n"
    flags = ["--audio-root=audio", "--path-template=fold{fold}/{slice_file_name}"]
    assert "warning" not in extract(content, *flags, "--whole-files")
    assert_is("fold5/100032-3-0-0", "audio/fold5/100032-3-0-0.wav")
    assert manifest("out")[0]["fields"].items() >= {"start": "58.5", "end": "62.5", "fold": "5"}.items()


@pytest.mark.parametrize(("unit", "times"), [("samples", "11025,33075"), ("ms", "500,1500"), ("seconds", "0.5,1.5")])
def test_speechbrain(unit, times):
    content = f"ID,duration,wav,start,stop,spk_id\nu0,2.0,$data_root/a.wav,{times},s\n"
    assert "warning" not in extract(content, f"--time-unit={unit}", "--audio-root=data")
    assert_is("u0", "data/a.wav", "--offset=0.5", "--duration=1")
    assert rows("fields") == [({"duration": "2.0", "spk_id": "s"},)]


def test_times_in_samples_keep_their_features_while_the_audio_is_away():
    content = "id,path,start,stop\nu,a.wav,0,8000\n"
    extract(content, "--time-unit=samples", "--format=ark")
    before = contents("out")
    os.remove("data/a.wav")
    assert "are kept" in extract(content, "--time-unit=samples", "--format=ark", status=1)
    assert contents("out") == before


def test_nemo(tmp_path):
    objects = [
        {"audio_filepath": "~/data/a.wav", "duration": 0},
        {"audio_filename": "b.wav", "duration": 0, "offset": 1},
    ]
    extract("".join(json.dumps(each) + "\n" for each in objects), env={**os.environ, "HOME": str(tmp_path)})
    assert_is("~/data/a", "data/a.wav")
    assert_is("b-1000-end", "data/b.wav", "--offset=1")


def test_channels_of_rows_and_of_kaldis_segments():
    message = extract("path,side\nb.wav,0\nb.wav,B\nb.wav,left\nb.wav,2\nb.wav,\n", "--channel-column=side", status=1)
    assert 'line 4: its channel is "left"' in message and "line 5: data/b.wav: there is no channel 2" in message
    assert_is("b-ch0", "data/b.wav", "--channel=0")
    assert_is("b-ch1", "data/b.wav", "--channel=1")
    assert_is("b", "data/b.wav")
    Path("wav.scp").write_text("r data/b.wav\n")
    for channel in range(2):
        Path("segments").write_text(f"u r 0.5 1 {channel}\n")
        assert "1 converted" in run("extract", "--list=wav.scp", "--segments=segments", "-o", "out").stderr
        assert_is("u", "data/b.wav", "--offset=0.5", "--duration=0.5", f"--channel={channel}")


def test_a_recording_that_is_listed_twice_fails_its_segments():
    Path("wav.scp").write_text("r data/a.wav\ns data/a.wav\nr data/b.wav\ns ./data/a.wav\n")
    Path("segments").write_text("u r 0 1\nv s 0 1\n")
    message = run("extract", "--list=wav.scp", "--segments=segments", "-o", "out", status=1).stderr
    assert 'line 1: the recording "r" is listed twice' in message and "1 converted, 1 failed" in message


def test_an_offset_beside_an_onset_is_an_end():
    content = "filename\tonset\toffset\tevent_label\na.wav\t1.0\t1.5\tdog\n"
    assert '"onset" and "offset"' in extract(content)
    assert_is("a-1000-1500", "data/a.wav", "--offset=1", "--duration=0.5")
    assert "warning" not in extract(content, "--offset-column=onset", "--end-column=offset")


@pytest.mark.parametrize(
    ("name", "content", "named", "flag"),
    [
        ("rows", "path,start_time,x\na.wav,1,2\nb.wav,1,2\n", '"start_time"', "--offset-column=start_time"),
        ("rows", '{"path": "a.wav"}\n{"path": "b.wav", "segmentEnd": 1}\n', '"segmentEnd"', "--whole-files"),
        ("rows", "path,start,stop\na.wav,0,1\n", '"stop"', "--time-unit=seconds"),
        ("rows", "path,start,dur\na.wav,0,1\n", '"dur"', "--duration-column=dur"),
        ("rows", "path,start,duration,end\na.wav,0,2,1\n", '"end" says 1', "--end-column=end"),
        ("rows", "file_name,path\na.wav,b.wav\n", '"file_name" names a.wav', "--path-column=path"),
        ("metadata.csv", "file_name,path\na.wav,b.wav\n", "but a.wav is read", "--path-column=file_name"),
        ("metadata.csv", "file_name,start,end\na.wav,0,1\n", "Hugging Face", "--whole-files"),
        ("metadata.csv", "file_name,duration\na.wav,1\n", "or --duration-column", "--duration-column=duration"),
        ("metadata.jsonl", '{"file_name": "a.wav", "end": 1}', "or --end-column", "--end-column=end"),
        *[("rows", f"path,{name}\na.wav,1\n", f'"{name}"', "--whole-files") for name in ("tstart", "t0", "etime")],
    ],
)
def test_a_doubtful_column_is_named_once_until_a_flag_decides(name, content, named, flag):
    message = extract(content, name=name)
    assert message.count("warning") == message.count(named) == 1
    assert "warning" not in extract(content, flag, name=name, output="decided")


def test_words_that_only_hold_a_time_are_no_times():
    assert "warning" not in extract("path,gender,weekend,end,length,start_word\na.wav,1,0,1,7,so\n")


def test_no_cell_is_lost_in_silence():
    message = extract("b.wav,early\n,path,caption,caption,,x\n0,a.wav,one,two,three,four\n")
    assert "line 1: it names audio" in message and "column 5 has no name" in message
    assert rows("fields") == [({"caption": "one", "caption.1": "two", "x": "four"},)]


def test_an_index_of_labels_and_the_members_of_an_audio_value_are_not_lost_in_silence():
    assert "column 1 has no name" in extract(",path\ndog,a.wav\n")
    assert "warning" not in extract(",path\n17,a.wav\n")
    message = extract('{"audio": {"path": "a.wav", "bytes": null, "start": 1, "speaker": "Al"}}\n' * 2)
    assert message.count("warning") == 1 and '"start" and any other members are left out' in message


def test_the_first_of_two_captions_is_kept_and_the_manifest_counts_the_other():
    content = "path,caption\na.wav,one\n./a.wav,two\n"
    flags = ["extract", "--manifest=data/rows", "-o", "out"]
    assert "line 3: it has the same" in extract(content, status=1, output="whole")
    for shard in range(2):
        start(*flags, f"--shard={shard}/2").communicate()
    assert "1 left out as repeats" in run("gather", "out", status=1).stderr
    assert rows("fields", "rows_left_out") == [({"caption": "one"}, 1)]
    assert "1 skipped" in extract("path,caption\na.wav,one\n")
    run("gather", "out")


def test_a_table_that_is_not_read_as_one_is_named():
    Path("data/metadata.csv").write_text("file_name,text\na.wav,x\n")
    assert "data/metadata.csv is skipped" in run("extract", "data", "-o", "out").stderr
    assert "--manifest" in run("extract", "data/metadata.csv", "-o", "out", status=1).stderr


def test_rows_of_the_same_audio_with_other_fields_are_reported():
    content = "path,caption\na.wav,one\nb.wav,x\na.wav,two\na.wav,one\n"
    message = extract(content, "data/a.wav", status=1)
    assert "line 4: it has the same audio and id as data/rows, line 2," in message
    assert "2 named more than once, 1 left out" in message
    assert rows("fields") == [({"caption": "one"},), ({"caption": "x"},)]


def test_a_repeated_id_names_both_lines():
    message = extract("id,path\nu,a.wav\nu,b.wav\n", status=1).splitlines()[0]
    assert "line 2" in message and "line 3" in message


def test_a_quotation_does_not_swallow_rows():
    write_wav("data/c.wav", noise(800))
    texts = ['"It was late,', "and dark", 'so we stayed."']
    extract("file|text\n" + "".join(f"{name}.wav|{text}\n" for name, text in zip("abc", texts, strict=True)))
    assert [fields["text"] for (fields,) in rows("fields")] == texts
    assert "line 2: a quotation runs on to line 3" in extract('file,text\na.wav,"It was\nb.wav,late"\n', status=1)


def test_a_quotation_does_not_swallow_rows_wherever_their_paths_are():
    assert "line 2: a quotation runs on" in extract('id,text,path\n1,"Hello,a.wav\n2,bye",b.wav\n', status=1)
    assert "line 2: a quotation runs on" in extract('text,path\n"Hello,a.wav\nbye",b.wav\n', status=1)
    assert "line 2: a quotation runs on" in extract('id,text\na,"x\nb,y"\n', "--path-template={id}.wav")
    assert "warning" not in extract('path,text\na.wav,"one, two\nthree, four"\n')


@pytest.mark.parametrize(
    ("content", "texts", "warns"),
    [
        ('path\tsentence\na.wav\t"Yes."\nb.wav\t"Yes," he said, "no."', ['"Yes."', '"Yes," he said, "no."'], False),
        ('path\tsentence\na.wav\t"""Yes."""\n"b.wav"\t"No."', ['"Yes."', "No."], False),
        ('"sentence"\t"path"\n"Yes."\t"a.wav"', ["Yes."], False),
        ('path\ttext\na.wav\t"Yes, sir."', ["Yes, sir."], False),
        ('path\ttext\na.wav\t"Yes."\nb.wav\tsay "no"', ["Yes.", 'say "no"'], True),
    ],
    ids=range(5),
)
def test_quotes_around_a_whole_cell_of_tsv(content, texts, warns):
    assert ("line 2: the quotes" in extract(content)) == warns
    assert [text for (fields,) in rows("fields") for text in fields.values()] == texts


def test_audioset_and_other_comments_above_a_table_without_a_header():
    notes = "# Segments csv\n# ytids=1, segs=1, unique=2, positive=2\n\n# YTID, start_seconds, end_seconds, labels\n"
    flags = ["--columns=id,start,end,labels", "--path-template={id}.wav", "--whole-files"]
    assert "warning" not in extract(notes + 'a, 30.000, 40.000, "/m/09x0r,/t/dd00088"\n', *flags)
    assert rows("fields") == [({"start": "30.000", "end": "40.000", "labels": "/m/09x0r,/t/dd00088"},)]
    assert "1 converted" in extract("# note\na.wav,dog\n", "--columns=path,label", output="paths")
    assert "1 converted" in extract("\ufeff# note\n \n# one,a.wav\n\n", "--columns=text,path", output="last")
    assert "2 converted" in extract("# one,a\ntwo,b\n", "--columns=text,id", flags[1], output="texts")


def test_a_row_that_names_audio_is_no_comment_however_many_cells_it_has():
    write_wav("data/#1.wav", noise(800))
    assert "2 converted" in extract("text,path,speaker\n# one,a.wav\nx,b.wav,1\n")
    assert "line 2: it has 3 cells" in extract("text,path\n# 1 hit, live,a.wav\ny,b.wav\n", status=1)
    assert "1 converted" in extract("path,text\n#1.wav\n# made of a.wav\n")
    assert "line 2: it is skipped" in extract("text,id,speaker\n# one,a\nx,b,1\n", "--path-template={id}.wav")


def test_a_row_may_start_like_a_comment():
    write_wav("data/#1.wav", noise(800))
    extract('text,path,n\n# a note\n# a note, with a comma\n# saved again,,\n"# one",a.wav,1\n# two,b.wav,\n')
    assert [fields["text"] for (fields,) in rows("fields")] == ["# one", "# two"]
    assert "1 converted" in extract("path\n# a note\n#1.wav\n", output="alone")


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        ("ID,mixture,format\n0,a.wav,wav\n", "", "--path-column"),
        ("key,clip,kind\n0,a,audio\n", "", "--path-column"),
        ("/corpus\na.wav\t44100\n", "", "fairseq"),
        (b"PAR1\x15\x00", "", "Parquet"),
        (b"PK\3\4\x14\0", "", "zip archive, or a spreadsheet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "", "Excel"),
        (b"\x28\xb5\x2f\xfd\0", "", "zstd"),
        (gzip.compress(bytes(257) + b"ustar" + bytes(250)), "", "tar archive"),
        ('path,text\na.wav,x\nb.wav,"' + "long\n" * 300_000, "", "line 3: a quote is not closed"),
        ("a,b\n1,2\n", "--path-template={c}.wav", '"c", which --path-template names'),
        ("a,b\n1,2\n", "--path-template=x.wav", "must name a column"),
        ("path,b\n1,2\n", "--whole-files --end-column=b", "cuts nothing"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_named(content, words, cause):
    (message,) = extract(content, *words.split(), status=2).splitlines()
    assert cause in message and not Path("out").exists()


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        ('{"path": "a.wav", "x": ' + "[" * 66 + "]" * 66 + "}", "", "nested more than 64 deep"),
        ("audio\tn_frames\nall.zip:100:3000\t9\n", "", "into a zip"),
        ("a,b\na,\n", "--path-template={a}{b}.wav", 'no usable "b"'),
        ("path,start\na.wav,0.5\n", "--time-unit=samples", "whole number of samples"),
        ("path,duration\na.wav,2.0\n", "--time-unit=samples", "looks like seconds"),
        ("path,start\na.wav,soon\n", "", 'its start is "soon"'),
        ("path,text,\na.wav,x,dog\n", "", "only 2 columns have a name; name the others in the header"),
        ("a|x|y\n", "--columns=id,text --path-template={id}.wav", "name the others in --columns\n"),
        ("path,start\na.wav,1.0001\na.wav,1.0002\n", "", "in a column called id"),
    ],
    ids=range(9),
)
def test_a_bad_row_names_its_cause(content, words, cause):
    assert cause in extract(content, *words.split(), status=1)


def test_gzip_whole_joined_and_damaged():
    lines = [b'{"path": "a.wav"}\n', b'{"path": "b.wav"}\n']
    packed = gzip.compress(lines[0]) + gzip.compress(lines[1]) + bytes(9)
    assert "2 converted" in extract(packed)
    with start(
        "extract", "--manifest=-", "--audio-root=data", "-o", "piped", stdin=subprocess.PIPE, bufsize=0
    ) as piped:
        for byte in packed:
            piped.stdin.write(bytes([byte]))
    assert piped.returncode == 0 and contents("piped") == contents("out")
    assert "gzip data is cut short" in extract(packed[:-12], status=1, output="none")
    assert "gzip data is damaged" in extract(packed[:-16] + bytes(7), status=1, output="none")
    assert not Path("none").exists()


@pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
@pytest.mark.parametrize("shards", [1, 3])
def test_rows_that_have_left_are_counted_and_pruned(form, shards):
    extract("path,start\na.wav,0\na.wav,1\nb.wav,0\n", form)
    assert "2 kept from earlier runs though not among these inputs (--prune" in extract("path,start\na.wav,1\n", form)
    before = contents("out")
    assert "nothing in out has been removed" in extract("path\nb.wav\n", form, "typo/", "--prune", status=1)
    assert contents("out") == before
    for shard in range(shards):
        extract("path,start\na.wav,1\n", form, "--prune", f"--shard={shard}/{shards}")
    run("gather", "out")
    extract("path,start\na.wav,1\n", form, output="fresh")
    assert contents("out") == contents("fresh")


@pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
def test_what_the_shards_drop_stays_dropped(form):
    write_wav("in/x.wav", noise(800))
    write_wav("in/y.wav", noise(900))
    extract("path,start\na.wav,soon\n", "in", form, status=1)
    os.remove("in/x.wav")
    for shard in [0, 1, 0]:
        extract("path,start\na.wav,1\n", "in", form, f"--shard={shard}/2")
    run("gather", "out")
    extract("path,start\na.wav,1\n", "in", form, output="fresh")
    assert manifest("out") == manifest("fresh")


@pytest.mark.plain
def test_segments_resume_from_a_copy_of_their_audio_with_one_comparison():
    write_wav("data/long.wav", noise(1_000_000))
    content = "path,start,duration\n" + "".join(f"long.wav,{start},0.1\n" for start in range(50))
    extract(content)
    subprocess.run(["cp", "-a", "data", "copy"], check=True)
    with start("extract", "--manifest=copy/rows", "-o", "out") as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        read = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
        assert b"50 skipped" in process.stderr.read()
    assert read < 3 * 2_000_000


@pytest.mark.parametrize("typo", ["dta/", "data/c.wav", "a.tar"])
def test_a_mistyped_path_leaves_nothing(typo):
    assert typo in run("extract", typo, "-o", "out", status=1).stderr
    assert not Path("out").exists()


@pytest.mark.plain
def test_odd_requests_name_their_cause():
    assert "shorter --chunk\n" in run("extract", "data/a.wav", "--chunk=1e9", "-o", "out", status=1).stderr
    run("extract", "data/a.wav", "--chunk=30", "-o", "out")
    write_wav("fast.wav", noise(9000), 96000)
    assert "a speed of 10" in run("extract", "fast.wav", "--speed=10", "-o", "fast.npy", status=1).stderr
    assert "line break" in run("extract", "data", "--format=ark", "-o", "two\nlines", status=2).stderr


@pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
def test_a_folder_with_no_output_takes_other_settings(form):
    run("extract", "--list=-", form, "-o", "out", input=b"gone.wav", status=1)
    for folder in ("out", "fresh"):
        run("extract", "data", "--preset=whisper", form, "-o", folder)
    assert contents("out") == contents("fresh")
    assert "other settings" in run("extract", "data", form, "-o", "out", status=2).stderr


def test_settings_saved_with_a_byte_order_mark_still_resume():
    run("extract", "data", "-o", "out")
    text = Path("out/settings.json").read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        Path("out/settings.json").write_text(text, encoding)
        assert "2 skipped" in run("extract", "data", "-o", "out").stderr

#!/usr/bin/env bash
# Writes the folders beside it:  unshare --map-root-user --mount make.sh PATH_OF_MELSTREAM_0.2.0
# It works in a private /srv, so that their rows name no path of the machine.
set -eu
melstream=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
mount -t tmpfs none /srv
cd /srv
mkdir in members

speech() { ffmpeg -v error -i "$here/../../../samples/speech.flac" -ss "$1" -t "$2" -ar 8000 -bitexact -map_metadata -1 "${@:3}"; }
speech 0.5 0.5 in/talk.wav
speech 1 1 -b:a 12k in/lossy.m4a
speech 1 0.1 members/one.wav
speech 2 0.2 members/two.wav
speech 3 0.15 members/three.wav

cat >in/rows.jsonl <<'ROWS'
{"audio_filepath": "talk.wav", "offset": 0.1, "duration": 0.2, "text": "first", "tokens": [1, 2]}
{"audio_filepath": "talk.wav", "offset": 0.25, "text": "to the end", "tokens": [3]}
{"audio_filepath": "talk.wav", "offset": 0.4, "duration": 0.3, "id": "overshoots", "text": "too long", "tokens": []}
{"audio_filepath": "lossy.m4a", "offset": 0.1, "duration": 0.1, "text": "early", "tokens": [4]}
{"audio_filepath": "lossy.m4a", "offset": 0.7, "duration": 0.2, "text": "late", "tokens": [5, 6, 7]}
{"audio_filepath": "lossy.m4a", "duration": 1.0, "text": "whole", "tokens": [8]}
ROWS
printf '%s\n' 'lossy in/lossy.m4a' 'talk in/talk.wav' >in/wav.scp
printf '%s\n' 'lossy-a lossy 0.5 0.7' 'talk-a talk 0 0.2' 'talk-b talk 0.15 -1' >in/segments

printf 'one' >members/one.txt
printf '{"speaker": 7}' >members/one.json
printf 'two' >members/two.txt
printf '2' >members/three.cls
printf 'no audio' | tee members/bad.wav >members/bad.txt
shard() { tar --auto-compress --blocking-factor 1 --owner 0 --group 0 --numeric-owner --mtime @1700000000 -C members -cf "$@"; }
shard in/a.tar one.wav one.txt one.json two.txt two.wav
shard in/b.tar.gz three.wav three.cls
shard in/faulty.tgz bad.wav bad.txt one.wav one.txt
touch -d @1700000000 in/*

extract() { "$melstream" extract --preset kaldi-fbank --n-mels 8 --jobs 1 "$@"; }
extract in/a.tar in/b.tar.gz -o tar
extract in/b.tar.gz --chunk 0.1 --dtype float16 -o tar-chunks
extract in/faulty.tgz -o tar-faulty || [[ $? == 1 ]]
extract --manifest in/rows.jsonl -o segments
extract --manifest in/rows.jsonl --shard 0/2 -o half-segments
extract --list in/wav.scp --segments in/segments --format ark -o segments-ark
extract in/talk.wav in/lossy.m4a --chunk 0.3 --chunk-step 0.25 --speed 1.1 --layout bins-frames -o chunks
cp -r in tar tar-chunks tar-faulty segments half-segments segments-ark chunks "$here"

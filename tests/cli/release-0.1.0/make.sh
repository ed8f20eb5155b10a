#!/usr/bin/env bash
# Writes the folders beside it:  unshare --map-root-user --mount make.sh PATH_OF_MELSTREAM_0.1.0
# It works in a private /srv, so that their rows name no path of the machine.
set -eu
melstream=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
mount -t tmpfs none /srv
cp -r "$here/audio" /srv
cd /srv
touch -d @1700000000 audio/*/*
extract() { "$melstream" extract --preset kaldi-fbank --n-mels 8 --jobs 1 "$@"; }

extract audio -o npy
extract audio --format ark -o ark
"$melstream" stats --preset kaldi-fbank --n-mels 8 audio -o stats.npy
extract audio --stats stats.npy --dtype float16 --offset 0.01 -o with-stats

# One shard ends. The other is killed while it waits for its last input, which is a pipe for now.
printf '%s\n' audio/*/* >list
rm audio/b/five.wav
mkfifo audio/b/five.wav
for format in npy ark; do
    for shard in 0 1; do
        timeout --signal KILL 1 "$melstream" extract --preset kaldi-fbank --n-mels 8 --jobs 1 --list list --root audio \
            --format $format --shard $shard/2 -o half-$format || true
    done
done
cp -r npy ark stats.npy with-stats half-npy half-ark "$here"

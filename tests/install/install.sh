#!/usr/bin/env bash
# install.sh SOURCE BUILD LIBDIR DECODES: installs the build, then compiles and runs the examples and the README's C
# block as a user would, through the CMake package and through pkg-config.
set -euo pipefail
source=$1 build=$2 libdir=$3 decodes=$4

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
cd "$work"

# Moving the tree shows that nothing in it names the prefix.
cmake --install "$build" --prefix staged
mv staged prefix
export PKG_CONFIG_PATH=$work/prefix/$libdir/pkgconfig

# A static link cannot use a shared library that is named by its path.
if grep -E 'Libs|INTERFACE_LINK_LIBRARIES' "$PKG_CONFIG_PATH/melstream.pc" "prefix/$libdir"/cmake/melstream/* | grep -F .so; then
    false
fi

cmake -S "$source/tests/install/consumer" -B bin "-DCMAKE_PREFIX_PATH=$work/prefix" "-DEXAMPLES=$source/examples"
cmake --build bin

cp "$source/examples/extract.c" readme.c
# shellcheck disable=SC2016 # the backticks are Markdown's
[[ ! -e $source/README.md ]] || awk '/^```/ { if (inside) exit; inside = $0 == "```c"; next } inside' "$source/README.md" >readme.c
read -ra shared_flags < <(pkg-config --cflags --libs melstream)
read -ra static_flags < <(pkg-config --cflags --libs --static melstream)
cc -Wall -Wextra -Werror readme.c -o bin/readme "${shared_flags[@]}" "-Wl,-rpath,$work/prefix/$libdir"
cc readme.c -o bin/readme_static "${static_flags[@]/#-lmelstream/-l:libmelstream.a}"

# One second of a 1 kHz square wave at 48 kHz: 101 frames, loudest in band 26 (of 80, on Slaney's scale to 8 kHz).
printf -v period '%s' '\x00\x40'{,,,,,}{,,,} '\x00\xc0'{,,,,,}{,,,}
for _ in {1..1000}; do printf '%b' "$period"; done | bin/live >live.txt
[[ $(wc -l <live.txt) == 101 ]]
[[ $(sed -n 51p live.txt) == "0.50 26" ]]

if ((!decodes)); then
    if bin/extract "$source/samples/speech.flac" 2>error.txt; then false; fi
    grep -i decod error.txt
    exit
fi

# 110,198 samples at 22,050 Hz are 79,963 at 16 kHz, which make 500 frames.
bin/extract "$source/samples/speech.flac" >frames.txt
[[ $(awk 'NF == 80' frames.txt | wc -l) == 500 ]]
for program in extract_static readme readme_static; do
    "bin/$program" "$source/samples/speech.flac" | cmp - frames.txt
done
if bin/extract missing.flac 2>error.txt; then false; fi
grep missing.flac error.txt

if [[ -e $build/melstream ]]; then
    prefix/bin/melstream extract "$source/samples/speech.flac" -o speech.npy
    [[ -s speech.npy ]]
    # The README's program is right for any preset: the first has its bins first, and the second has more of them.
    for preset in whisper parakeet-128; do
        sed "s/\"logmel\"/\"$preset\"/" readme.c >other.c
        cc other.c -o bin/other "${shared_flags[@]}" "-Wl,-rpath,$work/prefix/$libdir"
        bin/other "$source/samples/speech.flac" >other.txt
        prefix/bin/melstream extract --preset "$preset" --layout frames-bins "$source/samples/speech.flac" -o "$preset.npy"
        bins=$(head -n 1 other.txt | wc -w)
        [[ $(wc -l <other.txt) == 499 ]]
        tail -c $((499 * bins * 4)) "$preset.npy" | od -An -v -tf4 -w$((bins * 4)) | paste other.txt - |
            awk -v bins="$bins" '{ for (b = 1; b <= bins; b++) if (($b - $(b + bins)) ^ 2 > 1e-8) exit 1 }'
    done
fi

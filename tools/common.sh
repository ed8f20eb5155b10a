# shellcheck shell=bash
# Set-up shared by the scripts in tools/ and by .ci/run. It prints to standard error alone and leaves standard input
# unread, because tools/run hands both data streams on to the command.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's and Ubuntu's package names. FFmpeg's libraries, or else its program, decode M4A, WebM and the like.
run_packages=(gcc libc6-dev make cmake pkg-config libfftw3-dev libsndfile1-dev libsamplerate0-dev libmpg123-dev
    libflac-dev libogg-dev libvorbis-dev libopus-dev libpng-dev libxxhash-dev libavformat-dev libavcodec-dev libarchive-dev
    zlib1g-dev ffmpeg)
test_packages=("${run_packages[@]}" g++ git libcmocka-dev python3-dev python3-venv sox flac bzip2 xz-utils zstd)
# shellcheck disable=SC2034 # for the scripts that read this file
{
    lint_packages=("${test_packages[@]}" clang-format clang-tidy shellcheck wasi-libc mingw-w64-x86-64-dev)
    arm_packages=(make cmake pkg-config gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
    test_requirements=(numpy pytest coverage kaldiio webdataset) # from PyPI
}

say() {
    echo "${0##*/}: $*" >&2
}

# Runs a command and shows what it printed only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1 </dev/null) || status=$?
    if ((status)); then
        echo "$output" >&2
    fi
    return "$status"
}

# install_packages NAME...: installs those that are missing, as root or through sudo.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu, so install the like of these yourself: $*"
        return
    fi
    local name missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    for name in $(printf '%s\n' "$@" | sort -u); do
        dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -x installed >/dev/null || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    if (($(id -u))); then
        if ! command -v sudo >/dev/null; then
            say "there is no sudo; have root run: apt-get install ${missing[*]}"
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    say "installing with apt-get: ${missing[*]}"
    quietly "${apt[@]}" update || say "some package lists could not be updated; going on with the others"
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# install_python FOLDER REQUIREMENT...: a virtual environment with those packages. Asked again for the same, it is free.
install_python() {
    local folder=$1
    shift
    if [[ -f $folder/requirements && $(<"$folder/requirements") == "$*" && -x $folder/bin/python ]]; then
        return
    fi
    say "installing with pip into ${folder#"$root"/}: $*"
    quietly python3 -m venv "$folder"
    quietly "$folder/bin/python" -m pip install --no-compile "$@"
    echo "$*" >"$folder/requirements"
}

# find_python VERSION: prints the path of that Python, such as 3.13 or the free-threaded 3.14t.
# It is the system's, pyenv's, or else conda-forge's.
find_python() {
    local python own=$root/build/python-$1 package=python=$1
    [[ $1 != *t ]] || package=python-freethreading=${1%t}
    for python in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python "$own/bin/python"; do
        "$python" -c 'import sys; print(sys.executable)' 2>/dev/null && return
    done
    say "installing Python $1 with micromamba into ${own#"$root"/}"
    quietly micromamba create -y -p "$own" -c conda-forge "$package" pip && echo "$own/bin/python"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1
    shift
    if command -v ninja >/dev/null; then
        # Unlike -G, the variable yields to the generator of a folder that is already configured.
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    quietly cmake -S "$root" -B "$folder" "$@"
}

# compile FOLDER [TARGET...]
compile() {
    local folder=$1
    shift
    quietly cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}"
}

# run_ctest FOLDER [CTEST_OPTION...]
run_ctest() {
    (cd "$1" && ctest --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}")
}

# compile_labelled FOLDER LABEL: builds the tests that carry the label, and no others.
compile_labelled() {
    local targets
    mapfile -t targets < <(cd "$1" && ctest --show-only --label-regex "$2" | sed -n 's/^ *Test *#[0-9]*: /test_/p')
    compile "$1" "${targets[@]}"
}

# shellcheck shell=bash
# The steps of .ci/run and .ci/full, and how they are run. Each step's output is shown whole when it ends, and stays in
# build/logs.
# shellcheck source=tools/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tools/common.sh"
cd "$root" || exit

logs=build/logs
test_venv=build/venv
torch_venv=build/torch-venv
records=$root/build/records # of the steps that set MELSTREAM_RECORDS: see tests/conftest.py

step_tests() {
    configure build -DMELS_WERROR=ON
    MELSTREAM_RECORDS=$records tools/test
    cp build/Testing/Temporary/LastTest.log "$records/ctest.log"
}

# shared_check COMMAND: the cases beside the checkout, where there are any.
shared_check() {
    if [[ -f ../shared/check ]]; then
        "$test_venv/bin/python" ../shared/check "$1"
        "$test_venv/bin/python" ../shared/check "$1" ../shared/recordings
    else
        echo "there is no ../shared/check to run"
    fi
}

step_shared() {
    shared_check build/melstream
}

# Built with clang, so that both compilers' warnings are errors.
configure_sanitized() {
    configure "$1" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DMELS_TESTS=ON -DMELS_WERROR=ON \
        "-DMELS_SANITIZE=$2" "${@:3}"
}

sanitized_pytest() {
    MELSTREAM=$root/$1/melstream MELSTREAM_SANITIZED=1 "$test_venv/bin/pytest" -q -m "not plain" "${@:2}"
}

# One build serves two ends: it has the sanitizers, and it is the one without FFTW. CTest also replays the fuzzers' seeds.
step_no_fftw() {
    configure_sanitized build/no-fftw address,undefined -DMELS_FFTW=OFF
    compile build/no-fftw
    if nm build/no-fftw/libmelstream.so | grep fftwf_; then return 1; fi
    MELS_TEST_SCALE=0.25 run_ctest build/no-fftw
    sanitized_pytest build/no-fftw tests/presets
    shared_check build/no-fftw/melstream
}

step_sanitizers() {
    configure_sanitized build/asan address,undefined
    compile build/asan
    run_ctest build/asan
    sanitized_pytest build/asan tests/decode
    sanitized_pytest build/asan tests/cli
}

step_threads() {
    configure_sanitized build/tsan thread
    compile_labelled build/tsan threads
    run_ctest build/tsan --label-regex threads
    compile build/tsan melstream_cli cuda_standin
    sanitized_pytest build/tsan -k jobs tests/cli
}

step_lint() {
    tools/lint
}

# PyPI's torch comes with 3 GB of CUDA libraries that it cannot start without. uv unpacks them in a fraction of pip's time.
step_torch_install() {
    install_python "$torch_venv" uv
    quietly "$torch_venv/bin/uv" pip install --system-certs --no-cache --python "$torch_venv" \
        torch torchaudio numpy pytest coverage mypy pdoc librosa onnx onnxscript onnxruntime transformers datasets accelerate lhotse \
        pytorch-lightning kaldiio webdataset 'ray[data,train]' 'auditwheel<6.5' # later ones refuse Debian 12's patchelf
    quietly "$torch_venv/bin/python" -m pip install --no-deps --force-reinstall build/wheel/*.whl
}

step_types() {
    "$torch_venv/bin/mypy"
    MELSTREAM_RECORDS=$records "$torch_venv/bin/pytest" -q tests/typing
}

step_reference() {
    "$torch_venv/bin/python" tools/reference
    grep -q 'id="Loader.state_dict"' build/reference/melstream.html
}

step_torch_tests() {
    # On inputs this small, torch's further threads mostly spin. This is not set for all steps, since nproc obeys it.
    local -x OMP_NUM_THREADS=1 MELSTREAM_RECORDS=$records
    # Optimising librosa's loops takes longer than running them. A cache of their own keeps the slow code from benchmarks.
    local -x NUMBA_OPT=0 NUMBA_CACHE_DIR=$root/build/numba
    "$torch_venv/bin/python" -c 'import torch, torchaudio' # or the tests would all be skipped
    for suite in presets python routes dropins models docs; do
        MELSTREAM=$root/build/melstream "$torch_venv/bin/pytest" -q -m torch "tests/$suite"
    done
}

# Data loaders fork, which is riskier once torch and BLAS have started their threads.
step_torch_threads() {
    MELSTREAM=$root/build/melstream env -u OPENBLAS_NUM_THREADS "$torch_venv/bin/pytest" -q -m torch tests/python
}

wheel_tests() {
    MELSTREAM_RECORDS=$records PATH=$root/$torch_venv/bin:$PATH pytest -q -m wheel tests/python "$@"
}

step_wheel() {
    MELSTREAM_NEWEST_PYTHON=$(find_python 3.13)
    export MELSTREAM_NEWEST_PYTHON
    wheel_tests -k 'not git_url'
}

step_release_wheel() {
    tools/wheel test
}

# The pack has to be copied to a GPU's machine, so it must stay small.
step_gpu_pack() {
    local mebibytes
    tools/gpu-check pack
    mebibytes=$(du --summarize --apparent-size --block-size=1M build/gpu-check | cut -f1)
    if ((mebibytes >= 45)); then
        echo "the pack has $mebibytes MiB, but must stay under 45"
        return 1
    fi
}

step_git_url() {
    wheel_tests -k git_url
}

step_coverage() {
    tools/coverage
}

# These two judge the records of all the steps of .ci/run.
step_omissions() {
    tools/omissions "$records" "$records/ctest.log"
}

step_python_coverage() {
    local -x COVERAGE_FILE=$root/build/python.coverage
    "$test_venv/bin/coverage" combine --quiet --keep "$records"/coverage.*
    "$test_venv/bin/coverage" report
}

step_layout() {
    tools/layout build
}

step_ray() {
    MELSTREAM_RECORDS=$records "$torch_venv/bin/pytest" -q -m ray tests/python
}

# The library alone: no decoding, and an FFTW from a folder of the user's.
step_own_fftw() {
    local fftw=$root/build/own-fftw/fftw/libfftw3f.so
    mkdir -p "${fftw%/*}"
    cp -P "$(pkg-config --variable=libdir fftw3f)"/libfftw3f.so* "${fftw%/*}"
    configure build/own-fftw -DMELS_DECODE=OFF -DMELS_CUDA=OFF -DMELS_PRIVATE_FFTW=OFF "-DMELS_FFTW_LIBRARY=$fftw" -DMELS_TESTS=ON \
        -DMELS_WERROR=ON
    compile build/own-fftw melstream melstream_static
    ldd build/own-fftw/libmelstream.so | tee build/own-fftw/needs
    grep -qF "$fftw" build/own-fftw/needs
    if grep -E 'sndfile|mpg123' build/own-fftw/needs; then return 1; fi
    run_ctest build/own-fftw --label-regex install
}

step_histories() {
    MELSTREAM=$root/build/melstream MELSTREAM_LONG=1 "$test_venv/bin/pytest" -q tests/cli/test_histories.py
}

# At their full length the tests of many opens would take most of an hour.
step_long_decode() {
    MELSTREAM=$root/build/melstream MELSTREAM_LONG=1 "$test_venv/bin/pytest" -q -k 'not many_opens' tests/decode
}

step_long_tidy() {
    MELSTREAM_LONG=1 tools/lint tidy
}

step_bare() {
    tools/test-bare
}

step_wasm() {
    tools/test-wasm
}

step_browser() {
    install_packages chromium chromium-driver fonts-dejavu-core
    install_python build/browser-venv numpy pytest selenium
    tools/test-wasm package
    MELS_PACKAGE=build/wasm/package MELS_SCREENSHOT=build/live.png \
        build/browser-venv/bin/pytest -q tests/examples/test_web.py
}

# Only the conversion of the model needs torch, so it borrows torch's environment, and the example runs without it.
step_faster_whisper() {
    local venv=build/faster-whisper-venv model=build/whisper-tiny-ct2
    install_packages espeak-ng
    install_python "$torch_venv" uv
    quietly "$torch_venv/bin/uv" pip install --system-certs --no-cache --python "$torch_venv" torch transformers ctranslate2
    quietly "$torch_venv/bin/ct2-transformers-converter" --model openai/whisper-tiny --output_dir "$model" --force \
        --copy_files tokenizer.json preprocessor_config.json
    install_python "$venv" faster-whisper pytest
    quietly "$venv/bin/python" -m pip install --no-deps --force-reinstall .
    WHISPER_MODEL=$model "$venv/bin/pytest" -q tests/examples/test_faster_whisper.py
}

step_windows() {
    tools/test-windows
}

step_oldest_torch() {
    tools/test-oldest-torch
}

step_macos() {
    tools/test-macos
}

step_portable() {
    tools/test-portable
}

step_arm() {
    tools/test-arm -DMELS_WERROR=ON
}

# run_steps STEP...: goes on after a failure, so that one run shows them all.
run_steps() {
    local step start verdict
    for step in "$@"; do
        start=$SECONDS verdict=passed
        # In the background, because a function that is tested by || no longer stops at its first failure.
        "step_$step" >"$logs/$step.log" 2>&1 </dev/null &
        wait $! || verdict=FAILED
        printf '%-14s %s %4d s\n' "$step" "$verdict" $((SECONDS - start)) | tee -a "$logs/summary" >>"$logs/$step.log"
        flock "$logs" cat <(echo "==== $step") "$logs/$step.log"
    done
}

set_up() {
    mkdir -p "$logs" "$records"
    : >"$logs/summary"
    install_packages "${lint_packages[@]}" "${arm_packages[@]}" clang libclang-rt-dev ninja-build ccache patchelf \
        iproute2 valgrind
    install_python "$root/$test_venv" "${test_requirements[@]}"
    # The library is built several times over with the same flags, in different folders.
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache CCACHE_NOHASHDIR=1
    export CCACHE_DIR=${CCACHE_DIR:-$root/build/ccache}
    # Packages are installed without bytecode, so Python must keep what it compiles, or each process compiles torch anew.
    unset PYTHONDONTWRITEBYTECODE
    # NumPy's BLAS would start a spinning thread for each core, in every process.
    export OPENBLAS_NUM_THREADS=1
    echo "set-up took $SECONDS s"
}

# run_lanes "STEP..." "STEP...": the lanes run side by side. A step may use what those before it in its lane have built.
# The steps in `afterwards` run when all the lanes have ended.
run_lanes() {
    local lane steps running=()
    set_up
    for lane in "$@"; do
        read -ra steps <<<"$lane"
        run_steps "${steps[@]}" &
        running+=($!)
    done
    wait "${running[@]}"
    read -ra steps <<<"${afterwards-}"
    run_steps "${steps[@]}"
    echo "==== $SECONDS s in all"
    cat "$logs/summary"
    ! grep -q FAILED "$logs/summary"
}

/* Fails each of the library's allocations, opens, reads and writes in turn. Every time the outcome must be the usual
 * one or an error that says what happened, nothing may leak, and the next call must work. */
#include "inject.h"
#include "melstream_request.h"
#include "soak/heap.h"
#include "soak/specimens.h"
#include "support/drive.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct outcome {
    mels_status status;
    uint64_t hash;
} outcome;

/* A task makes no call of its own that a fault could strike. */
typedef struct task {
    mels_status (*run)(const struct task *t, uint64_t *hash);
    const char *name; /* which its errors must mention */
    mels_config config;
    mels_source_spec spec;
    mels_workspace *workspace;
    int64_t start;
    bool piped;
} task;

static audio sound;
static float frames[1 << 16];

static void mix_in(uint64_t *hash, const void *data, size_t bytes) {
    for (const char *at = data; bytes >= sizeof(uint32_t); at += sizeof(uint32_t), bytes -= sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, at, sizeof bits);
        *hash = *hash * 1000003 + bits + 1;
    }
}

static outcome attempt(const task *t) {
    outcome o = {0};
    last_error = MELS_INIT(mels_error);
    o.status = t->run(t, &o.hash);
    return o;
}

static bool same(outcome a, outcome b) {
    return a.status == b.status && (a.status != MELS_OK || a.hash == b.hash);
}

static int64_t settled_blocks(void) {
    mels_cache_set_limit(0);
    mels_cache_set_limit(8 << 20);
    return heap_blocks();
}

static bool explains(fault_kind kind, mels_status status) {
    if (kind == FAULT_ALLOCATION)
        return status == MELS_ERR_MEMORY && strstr(last_error.message, "memory");
    return kind <= FAULT_WRITE && status == MELS_ERR_IO && last_error.os_error == fault_codes[kind] &&
           strstr(last_error.message, strerror(fault_codes[kind]));
}

/* Returns how many of the faults ended in an error. */
static int sweep(const task *t, fault_kind kind, bool lasting) {
    const outcome usual = attempt(t);
    const int descriptors = count_entries("/proc/self/fd");
    const int64_t blocks = settled_blocks();
    for (int turn = 1, errors = 0;; turn += 1 + turn / 24) {
        fault_arm(kind, turn, lasting);
        const outcome got = attempt(t);
        if (!fault_disarm())
            return errors;
        errors += !same(got, usual);
        REQUIRE(same(got, usual) || (explains(kind, got.status) && strstr(last_error.message, t->name)),
                "%s: fault %d at call %d gave status %d, not %d: %s", t->name, kind, turn, got.status, usual.status,
                last_error.message);
        REQUIRE(same(attempt(t), usual), "%s: after fault %d at call %d: %s", t->name, kind, turn, last_error.message);
        REQUIRE(settled_blocks() == blocks, "%s: fault %d at call %d leaked memory", t->name, kind, turn);
        REQUIRE(count_entries("/proc/self/fd") == descriptors, "%s: fault %d at call %d leaked a descriptor", t->name,
                kind, turn);
        REQUIRE(waitpid(-1, NULL, WNOHANG) < 0, "%s: fault %d at call %d left a child", t->name, kind, turn);
    }
}

/* `expected` has a bit for each kind of fault that the task cannot do without. */
static void sweep_all(const task *t, unsigned expected) {
    for (fault_kind kind = FAULT_ALLOCATION; kind < FAULT_KINDS; kind++) {
        int errors = sweep(t, kind, false);
        if (kind == FAULT_OPEN || kind == FAULT_WRITE)
            errors += sweep(t, kind, true);
        REQUIRE(errors || !(expected >> kind & 1), "%s: no fault of kind %d had any effect", t->name, kind);
    }
}

enum { ALLOCATES = 1 << FAULT_ALLOCATION, OPENS = 1 << FAULT_OPEN, READS = 1 << FAULT_READ, WRITES = 1 << FAULT_WRITE };

typedef struct tally {
    uint64_t *hash;
    int64_t width;
} tally;

static int drain(void *user, int64_t count) {
    const tally *t = user;
    mix_in(t->hash, frames, (size_t)(count * t->width) * sizeof *frames);
    return 0;
}

static mels_output hashing_output(const mels_config *config, tally *t) {
    t->width = (int64_t)frame_width(config) * config->stack * (config->power ? 1 : 2);
    return (mels_output){.size = sizeof(mels_output),
                         .data = frames,
                         .capacity = (int64_t)COUNT_OF(frames) / t->width,
                         .frame_stride = t->width,
                         .bin_stride = config->power ? 1 : 2,
                         .drain = drain,
                         .user = t};
}

static mels_status transform_samples(const task *t, uint64_t *hash) {
    tally sum = {.hash = hash};
    const mels_output output = hashing_output(&t->config, &sum);
    mels_plan *plan = NULL;
    mels_workspace *workspace = NULL;
    mels_status status = mels_plan_create(&t->config, &plan, &last_error);
    if (status == MELS_OK)
        status = mels_workspace_create(plan, NULL, 0, &workspace, &last_error);
    for (int32_t rate = 44100; status == MELS_OK && rate <= 44101; rate++) {
        const mels_clip clip = {.size = sizeof clip, .sample_rate = rate};
        status = mels_transform(workspace, &clip, sound.samples, 300, &output, NULL, &last_error);
    }
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
    return status;
}

TEST(plans_workspaces_and_filters) {
    FOR_ROUNDS(r, 25) {
        settings s = random_settings(r, WITHOUT_FILLING | WITHOUT_CPU_ONLY);
        s.config.channel = MELS_CHANNEL_MEAN;
        s.config.stack = 1;
        describe_case(&s.config, NULL);
        const task t = {.run = transform_samples, .name = "", .config = s.config};
        REQUIRE(sweep(&t, FAULT_ALLOCATION, false) >= 3, "too few allocations were seen");
        settings_free(&s);
    }
}

TEST(a_workspace_outlives_a_filter_that_could_not_be_made) {
    const mels_config config = preset_config("logmel");
    rng r = {1};
    rig g = rig_create(&config);
    for (int32_t rate = 17000; rate < 37000; rate += 1000) {
        audio a = noisy_audio(&r, rate, 500);
        mels_status status = MELS_ERR_MEMORY;
        for (int turn = 1; status != MELS_OK; turn++) {
            fault_arm(FAULT_ALLOCATION, turn, false);
            status = mels_reset(g.workspace, &a.clip, &last_error);
            REQUIRE_ERROR(status, fault_disarm() ? MELS_ERR_MEMORY : MELS_OK, "memory");
        }
        features fresh = run_fresh(&config, &a);
        require_same(run_stream(&r, &g, &a), &fresh, "after a failed reset");
        features_free(&fresh);
        audio_free(&a);
    }
    rig_free(&g);
}

static mels_status resample(const task *t, uint64_t *hash) {
    const mels_status status =
        mels_resample(t->config.resampler, 48000, 16000, sound.samples, 900, frames, 400, &last_error);
    mix_in(hash, frames, 300 * sizeof *frames);
    return status;
}

TEST(resampling_by_itself) {
    task t = {.run = resample, .name = ""};
    for (; t.config.resampler <= MELS_RESAMPLER_SRC_FASTEST; t.config.resampler++)
        sweep_all(&t, ALLOCATES);
}

static mels_status read_table(const task *t, uint64_t *hash) {
    size_t rows = 0, columns = 0;
    const mels_status status = mels_table_read(t->name, frames, COUNT_OF(frames), &rows, &columns, &last_error);
    mix_in(hash, frames, status == MELS_OK ? rows * columns * sizeof *frames : 0);
    return status;
}

TEST(tables) {
    static char file[10 + 70 + sizeof(float) * 2 * 3000] =
        "\x93NUMPY\1\0\x46\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3000), }       \n";
    memcpy(file + 80, sound.samples, sizeof file - 80);
    write_file("table.npy", file, sizeof file);
    sweep_all(&(task){.run = read_table, .name = "table.npy"}, OPENS | READS);
}

static int64_t read_as_pipe(void *user, void *buffer, size_t bytes) {
    ssize_t count;
    while ((count = read(*(const int *)user, buffer, bytes)) < 0 && errno == EINTR)
        continue;
    return count;
}

static mels_status read_samples(mels_source *source, uint64_t *hash) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    mels_status status = MELS_OK;
    for (int64_t count = 1; status == MELS_OK && count;) {
        status = mels_source_read(source, MELS_F32, frames, 4000, &count, &last_error);
        mix_in(hash, frames, status == MELS_OK ? (size_t)(count * info.channels) * sizeof *frames : 0);
    }
    return status;
}

static mels_status read_source(const task *t, uint64_t *hash) {
    mels_source_spec spec = t->spec;
    spec.name = t->name;
    if (t->piped) {
        lseek(spec.fd, 0, SEEK_SET);
        spec.from = MELS_FROM_CALLBACKS;
        spec.read = read_as_pipe;
        spec.user = &spec.fd;
    }
    tally sum = {.hash = hash};
    mels_source *source = NULL;
    mels_status status = mels_source_open(&spec, &source, &last_error);
    if (status == MELS_OK && t->start)
        status = mels_source_select(source, t->start, -1, &last_error);
    if (status == MELS_OK && t->workspace) {
        const mels_output output = hashing_output(&t->config, &sum);
        status = mels_transform_source(t->workspace, NULL, source, &output, NULL, &last_error);
    } else if (status == MELS_OK) {
        status = read_samples(source, hash);
    }
    mels_source_close(source);
    return status;
}

/* Keeping what can be read of a damaged file must never extend to a disk that fails. */
TEST(every_format_whole_and_damaged_from_a_path_and_from_a_pipe) {
    specimen files[MOST_SPECIMENS];
    const int count = write_specimens(sound.samples, files);
    REQUIRE(count >= 40, "only %d files", count);
    for (int i = 0; i < count; i++) {
        const bool whole = files[i].condition == SPECIMEN_WHOLE;
        task t = {.run = read_source, .name = files[i].path, .spec = MELS_INIT(mels_source_spec)};
        t.spec.path = files[i].path;
        t.spec.fd = files[i].fd;
        t.spec.no_ffmpeg = 1;
        t.spec.on_damage = MELS_DAMAGE_KEEP;
        sweep_all(&t, ALLOCATES | OPENS | READS);
        t.start = 2000;
        t.spec.on_damage = MELS_DAMAGE_ERROR;
        t.spec.sample_rate = 12000;
        t.spec.resampler = MELS_RESAMPLER_SINC;
        if (whole)
            sweep_all(&t, ALLOCATES | OPENS | READS);
        t.piped = true;
        t.spec.sample_rate = 0;
        if (whole)
            sweep_all(&t, ALLOCATES | READS);
        close(files[i].fd);
    }
}

TEST(clips_that_spill) {
    static const char *const presets[] = {"whisper", "librosa-mfcc"};
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        task t = {.run = read_source, .name = "lecture", .config = preset_config(presets[i]), .spec = raw_spec(&sound)};
        t.config.sample_rate = sound.clip.sample_rate;
        t.config.n_fft = 64;
        t.config.hop_length = 16;
        t.config.normalize = i ? MELS_NORMALIZE_MEAN_STD : MELS_NORMALIZE_NONE;
        rig g = rig_create(&t.config);
        t.workspace = g.workspace;
        sweep_all(&t, ALLOCATES | OPENS | READS | WRITES);
        rig_free(&g);
    }
}

/* Segments that overlap, go back and are cropped, each with its features and its signal. */
static mels_status run_requests(const task *t, uint64_t *hash) {
    enum { COUNT = 3 };
    mels_request requests[COUNT];
    mels_outcome outcomes[COUNT];
    for (int i = 0; i < COUNT; i++) {
        requests[i] = (mels_request){.size = sizeof *requests,
                                     .source = &t->spec,
                                     .flags = MELS_REQUEST_SIGNAL,
                                     .offset = 0.05 * i,
                                     .crop = i == 1 ? 0.1 : 0,
                                     .speed = 1.1};
        outcomes[i] = MELS_INIT(mels_outcome);
    }
    mels_engine *engine = NULL;
    const mels_engine_spec spec = {.size = sizeof spec, .config = &t->config};
    mels_status status = mels_engine_create(&spec, &engine, &last_error);
    if (status == MELS_OK)
        status = mels_engine_run(engine, requests, outcomes, COUNT, NULL, &last_error);
    for (const mels_outcome *o = outcomes; o < outcomes + COUNT; o++) {
        mix_in(hash, o->features, o->features ? (size_t)(o->frames * o->bins) * sizeof(float) : 0);
        mix_in(hash, o->signal, o->signal ? (size_t)o->samples * sizeof(float) : 0);
        mels_free(o->features);
        mels_free(o->signal);
    }
    mels_engine_destroy(engine);
    return status;
}

TEST(requests) {
    write_file("talk.raw", sound.samples, audio_bytes(&sound));
    task t = {.run = run_requests, .name = "", .config = preset_config("whisper"), .spec = raw_spec(&sound)};
    t.spec.from = MELS_FROM_PATH;
    t.spec.path = "talk.raw";
    sweep_all(&t, ALLOCATES | OPENS | READS);
}

TEST(what_ffmpeg_decodes) {
    if (run_shell("ffmpeg -v error -nostdin -f lavfi -i sine=d=0.2 tone.m4a") != 0)
        skip();
    task t = {.run = read_source, .name = "tone.m4a", .spec = MELS_INIT(mels_source_spec)};
    t.spec.path = t.name;
    REQUIRE_OK(attempt(&t).status);
    for (fault_kind kind = FAULT_ALLOCATION; kind <= FAULT_READ; kind++)
        REQUIRE(sweep(&t, kind, false) > 0, "no fault of kind %d had any effect", kind);
}

int main(void) {
    rng r = {0};
    sound = noisy_audio(&r, 16000, SPECIMEN_SAMPLES);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_workspaces_and_filters),
        cmocka_unit_test(a_workspace_outlives_a_filter_that_could_not_be_made),
        cmocka_unit_test(resampling_by_itself),
        cmocka_unit_test(tables),
        cmocka_unit_test(every_format_whole_and_damaged_from_a_path_and_from_a_pipe),
        cmocka_unit_test(clips_that_spill),
        cmocka_unit_test(requests),
        cmocka_unit_test(what_ffmpeg_decodes),
    };
    const int failed = cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
    audio_free(&sound);
    return failed;
}

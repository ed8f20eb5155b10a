/* Samples to features allocates nothing anywhere in the process, takes no lock and makes no system call. */
#include "fft/complex.h"
#include "soak/heap.h"
#include "support/drive.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int64_t locks;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names. */
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    locks++;
    return __real_pthread_mutex_lock(mutex);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* A clip with all the room that its frames need, so that running it allocates nothing on the test's side. */
typedef struct job {
    const rig *rig;
    audio audio;
    canvas whole, kept, small;
} job;

static job job_create(const rig *g, audio a) {
    const int64_t frames = mels_plan_frames(g->plan, a.count, a.clip.sample_rate);
    const int64_t kept = mels_plan_intermediate_frames(g->plan, a.count, a.clip.sample_rate);
    const int32_t channels = rig_channels(g, &a);
    a.clip.flags |= MELS_CLIP_INTERMEDIATE;
    return (job){g, a, canvas_create(NULL, &g->info, false, channels, frames),
                 canvas_create(NULL, &g->info, g->info.finishing_passes > 0, channels, frames + kept + 1),
                 canvas_create(NULL, &g->info, false, channels, 3)};
}

static void job_free(job *j) {
    canvas_free(&j->whole);
    canvas_free(&j->kept);
    canvas_free(&j->small);
    audio_free(&j->audio);
}

static mels_output from_frame(const canvas *c, int64_t frame) {
    mels_output output = c->output;
    output.data += frame * c->frame_stride;
    output.capacity -= frame;
    output.frame_stride = c->frame_stride;
    output.bin_stride = c->bin_stride;
    output.channel_stride = c->channel_stride;
    return output;
}

static void stream(const job *j) {
    mels_workspace *workspace = j->rig->workspace;
    mels_result result = MELS_INIT(mels_result);
    int64_t kept = 0;
    for (int64_t at = 0; !result.done || at < j->audio.count; at += result.used, kept += result.frames) {
        const mels_output rest = from_frame(&j->kept, kept);
        const int64_t count = j->audio.count - at < 333 ? j->audio.count - at : 333;
        REQUIRE_OK(count ? mels_push(workspace, audio_from(&j->audio, at), count, &rest, &result, &last_error)
                         : mels_finish(workspace, &rest, &result, &last_error));
    }
    for (int32_t pass = 0; pass < j->rig->info.finishing_passes; pass++) {
        int64_t at = 0, count;
        do {
            const mels_output block = from_frame(&j->kept, at);
            count = kept - at;
            REQUIRE_OK(mels_finalize(workspace, count ? &block : NULL, count, &j->small.output, &result, &last_error));
            at += result.used;
        } while (count || !result.done);
    }
}

static int discard(void *user, int64_t frames) {
    (void)user, (void)frames;
    return 0;
}

/* No stream takes `level`, so there a whole clip fetches the rate's filter. */
static void reset(const job *j) {
    const audio *a = &j->audio;
    REQUIRE_OK(j->rig->config.level == MELS_LEVEL_NONE ? mels_reset(j->rig->workspace, &a->clip, &last_error)
                                                       : mels_transform(j->rig->workspace, &a->clip, a->samples,
                                                                        a->count, &j->whole.output, NULL, &last_error));
}

static void require_no_allocation(const job *j) {
    const audio *a = &j->audio;
    mels_workspace *workspace = j->rig->workspace;
    mels_output drained = j->small.output;
    drained.drain = discard;
    describe_case(&j->rig->config, a);
    const int64_t calls = heap_calls(), bytes = heap_bytes();
    REQUIRE_OK(mels_transform(workspace, &a->clip, a->samples, a->count, &j->whole.output, NULL, &last_error));
    REQUIRE_OK(mels_transform(workspace, &a->clip, a->samples, a->count, &drained, NULL, &last_error));
    reset(j);
    const int64_t locks_before = locks;
    if (j->rig->config.level == MELS_LEVEL_NONE)
        stream(j);
    REQUIRE_EQUAL(heap_calls() - calls, 0);
    REQUIRE_EQUAL(heap_bytes() - bytes, 0);
    REQUIRE_EQUAL(locks - locks_before, 0);
}

/* A reset to each rate is all the warming up that there is: even the first push may not allocate. */
static void check(const mels_config *config, audio first, audio second) {
    rig g = rig_create(config);
    job jobs[] = {job_create(&g, first), job_create(&g, second)};
    reset(&jobs[0]);
    reset(&jobs[1]);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        require_no_allocation(&jobs[i]);
        job_free(&jobs[i]);
    }
    rig_free(&g);
}

TEST(the_counters_see_the_library_and_its_dependencies) {
    mels_config config = preset_config("logmel");
    config.n_fft = 440; /* the lane FFT has no radix 11 */
    int64_t calls = heap_calls();
    mels_plan *plan;
    REQUIRE_OK(mels_plan_create(&config, &plan, &last_error));
    REQUIRE(heap_calls() - calls > (strcmp(mels_fft_name(), "fftw") == 0 ? 100 : 3), "the FFT's planner went unseen");
    REQUIRE(locks > 0, "the cache's lock went unseen");
    calls = heap_calls();
    mels_memory memory = MELS_INIT(mels_memory);
    REQUIRE_OK(mels_config_check(&config, &memory, &last_error));
    void *block = must_allocate(memory.workspace_bytes, 1);
    mels_workspace *inside, *own;
    REQUIRE_OK(mels_workspace_create(plan, block, memory.workspace_bytes, &inside, &last_error));
    REQUIRE_EQUAL(heap_calls() - calls, 1);
    REQUIRE_OK(mels_workspace_create(plan, NULL, 0, &own, &last_error));
    REQUIRE_EQUAL(heap_calls() - calls, 2);
    mels_workspace_destroy(own);
    mels_workspace_destroy(inside);
    mels_plan_destroy(plan);
    free(block);
}

TEST(none_for_any_resampler_with_even_odd_and_prime_sizes) {
    static const int32_t sizes[] = {400, 512, 441, 401, 2 * 37, 2 * 1009};
    rng r = {1};
    mels_config config = preset_config("logmel");
    for (config.resampler = 0; config.resampler <= LAST_RESAMPLER; config.resampler++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            config.n_fft = sizes[i];
            config.low_latency = (int32_t)i % 2;
            check(&config, noisy_audio(&r, 44100, config.resampler ? 3000 : 40000), noisy_audio(&r, 44101, 2000));
        }
}

TEST(none_for_any_fft_size) {
    static const int32_t large[] = {16384, 28561, 32767, 59049, 65521, 65534, 65535, 65536};
    const int32_t small = 100 + (int32_t)scaled(600);
    rng r = {2};
    mels_config config = preset_config("spectrogram");
    for (int32_t i = 2; i < small + (int32_t)COUNT_OF(large); i++) {
        config.n_fft = i < small ? i : large[i - small];
        check(&config, noisy_audio(&r, 16000, 10), noisy_audio(&r, 16000, 0));
    }
}

TEST(none_for_any_preset) {
    rng r = {3};
    for (size_t i = 0; preset_name(i); i++) {
        const mels_config config = preset_config(preset_name(i));
        check(&config, random_audio_of(&r, &config, 44100, 20000), random_audio(&r, &config));
    }
}

TEST(none_for_any_option) {
    FOR_ROUNDS(r, 500) {
        settings s = random_settings(r, 0);
        const audio first = random_audio(r, &s.config);
        check(&s.config, first, random_audio(r, &s.config));
        settings_free(&s);
    }
}

/* hq picks the sizes of its FFTs from the rates, and FFTW allocates for some sizes. */
TEST(none_for_any_rate) {
    FOR_ROUNDS(r, 100) {
        const mels_config config = preset_config("logmel");
        const audio first = noisy_audio(r, 50 * random_int(r, 20, 2000), 100);
        check(&config, first, noisy_audio(r, 1000 * random_int(r, 1, 768), 100));
    }
}

TEST(none_for_the_last_16_rates_even_with_no_cache) {
    enum { KEPT = 16 };
    mels_config config = preset_config("logmel");
    mels_cache_set_limit(0);
    for (config.resampler = 0; config.resampler <= MELS_RESAMPLER_SRC_BEST && config.resampler <= LAST_RESAMPLER;
         config.resampler++) {
        rig g = rig_create(&config);
        mels_clip clip = MELS_INIT(mels_clip);
        for (int32_t newest = 0; newest < KEPT + 8; newest++)
            for (int32_t i = newest < KEPT ? 0 : newest - KEPT + 1; i <= newest; i++) {
                const int64_t calls = heap_calls();
                clip.sample_rate = 18000 + 2000 * i;
                REQUIRE_OK(mels_reset(g.workspace, &clip, &last_error));
                REQUIRE(i == newest || heap_calls() == calls, "the filter for %d Hz was dropped", clip.sample_rate);
            }
        rig_free(&g);
    }
    mels_cache_set_limit(8 << 20);
}

TEST(libsamplerate_takes_no_more_than_was_reported) {
    mels_config config = preset_config("logmel");
    config.channel = MELS_CHANNEL_ALL;
    config.max_channels = 3;
    for (config.resampler = MELS_RESAMPLER_SRC_BEST; config.resampler <= LAST_RESAMPLER; config.resampler++) {
        mels_memory memory = MELS_INIT(mels_memory);
        REQUIRE_OK(mels_config_check(&config, &memory, &last_error));
        rig g = rig_create(&config);
        mels_workspace_destroy(g.workspace);
        void *block = must_allocate(memory.workspace_bytes, 1);
        const int64_t before = heap_bytes();
        REQUIRE_OK(mels_workspace_create(g.plan, block, memory.workspace_bytes, &g.workspace, &last_error));
        const mels_clip clip = {.size = sizeof clip, .sample_rate = 768000, .channels = 3};
        REQUIRE_OK(mels_reset(g.workspace, &clip, &last_error));
        const int64_t taken = heap_bytes() - before;
        REQUIRE(taken > 0 && taken <= (int64_t)memory.converter_bytes, "%ld bytes, not %zu", (long)taken,
                memory.converter_bytes);
        rig_free(&g);
        free(block);
    }
}

enum { NO_SECCOMP = 77 };

/* From here on, any system call but the one that exits ends this process. */
static void forbid_system_calls(void) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL)};
    const struct sock_fprog program = {COUNT_OF(rules), rules};
    if (prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        _exit(NO_SECCOMP);
}

TEST(a_stream_makes_no_system_call) {
    int status = 0;
    FOR_ROUNDS(r, 30) {
        settings s = random_settings(r, WITHOUT_LEVEL);
        rig g = rig_create(&s.config);
        job j = job_create(&g, random_audio(r, &s.config));
        reset(&j);
        const pid_t child = fork();
        if (child == 0) {
            forbid_system_calls();
            stream(&j);
            syscall(SYS_exit_group, 0);
        }
        REQUIRE_EQUAL(waitpid(child, &status, 0), child);
        REQUIRE(WIFEXITED(status), "the stream was stopped by signal %d", WTERMSIG(status));
        job_free(&j);
        rig_free(&g);
        settings_free(&s);
    }
    if (WEXITSTATUS(status) == NO_SECCOMP)
        skip();
    REQUIRE_EQUAL(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counters_see_the_library_and_its_dependencies),
        cmocka_unit_test(none_for_any_resampler_with_even_odd_and_prime_sizes),
        cmocka_unit_test(none_for_any_fft_size),
        cmocka_unit_test(none_for_any_preset),
        cmocka_unit_test(none_for_any_option),
        cmocka_unit_test(none_for_any_rate),
        cmocka_unit_test(none_for_the_last_16_rates_even_with_no_cache),
        cmocka_unit_test(libsamplerate_takes_no_more_than_was_reported),
        cmocka_unit_test(a_stream_makes_no_system_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* mels_transform_source gives the bits of mels_transform, and spills a long clip in fixed memory. */
#include "base/bounds.h"
#include "soak/heap.h"
#include "support/drive.h"
#include "support/files.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* Raw samples that cannot seek, and that come in pieces of random sizes. */
typedef struct trickle {
    rng random;
    const char *data;
    size_t left;
} trickle;

static int64_t read_trickle(void *user, void *buffer, size_t bytes) {
    trickle *t = user;
    const size_t count = (size_t)mels_min(mels_min((int64_t)bytes, (int64_t)t->left), random_int(&t->random, 1, 9000));
    memcpy(buffer, t->data, count);
    t->data += count;
    t->left -= count;
    return (int64_t)count;
}

static features from_source(rng *r, const rig *g, const audio *a, int64_t capacity) {
    describe_case(&g->config, a);
    mels_source_spec spec = raw_spec(a);
    trickle t = {{random_bits(r)}, spec.data, spec.bytes};
    if (random_one_in(r, 2)) {
        spec.from = MELS_FROM_CALLBACKS;
        spec.read = read_trickle;
        spec.user = &t;
    }
    mels_clip clip = a->clip;
    clip.sample_rate = clip.channels = clip.format = 0;
    clip.flags &= ~(uint32_t)MELS_CLIP_DECODED;
    mels_source *source;
    REQUIRE_OK(mels_source_open(&spec, &source, &last_error));
    const features f = run_source(r, g, &clip, source, capacity);
    mels_source_close(source);
    return f;
}

static void require_part(features part, const features *whole, int64_t first, int64_t frames) {
    REQUIRE_EQUAL(part.frames, frames);
    require_slice(&part, whole, first, "part of a source");
    REQUIRE_EQUAL(part.real_frames, mels_clamp(whole->real_frames - first, 0, frames));
    features_free(&part);
}

static void check(rng *r, const mels_config *config, audio a) {
    rig g = rig_create(config);
    a.clip.flags |= MELS_CLIP_DECODED;
    features whole = run_whole(NULL, &g, &a);
    require_same(from_source(r, &g, &a, -1), &whole, "drained from a source");
    require_same(from_source(r, &g, &a, whole.frames), &whole, "from a source");
    const int64_t some = random_int(r, 0, whole.frames + 1);
    if (has_clip_wide_steps(config) || config->compress == MELS_COMPRESS_PCEN || random_one_in(r, 3)) {
        a.clip.flags |= MELS_CLIP_CUT_TO_FIT;
        const features cut = from_source(r, &g, &a, some);
        REQUIRE(some >= whole.real_frames || (cut.warnings & MELS_WARN_CUT), "audio was cut off with no warning");
        require_part(cut, &whole, 0, mels_min(some, whole.frames));
    } else {
        a.clip.first_frame = some;
        a.clip.frame_count = random_int(r, 1, 20);
        require_part(from_source(r, &g, &a, -1), &whole, some, mels_clamp(whole.frames - some, 0, a.clip.frame_count));
    }
    features_free(&whole);
    audio_free(&a);
    rig_free(&g);
}

static audio some_audio(rng *r, const mels_config *config) {
    audio a = random_audio(r, config);
    if (a.count)
        return a;
    audio_free(&a); /* empty input is the decoder's to refuse */
    return random_audio_of(r, config, config->sample_rate, 1);
}

TEST(random_settings_give_the_bits_of_a_buffer) {
    FOR_ROUNDS(r, 500) {
        settings s = random_settings(r, 0);
        check(r, &s.config, some_audio(r, &s.config));
        settings_free(&s);
    }
}

TEST(so_does_every_preset) {
    rng r = {1};
    for (size_t i = 0; preset_name(i); i++) {
        const mels_config config = preset_config(preset_name(i));
        check(&r, &config, random_audio_of(&r, &config, 44100, 50000));
    }
}

TEST(so_do_clips_that_are_mostly_padding) {
    FOR_ROUNDS(r, 100) {
        settings s = random_settings(r, 0);
        s.config.extend_after = 2 * s.config.n_fft + random_int(r, 20, 90) * hop_length(&s.config);
        check(r, &s.config, some_audio(r, &s.config));
        settings_free(&s);
    }
}

/* Intermediate frames of 2 MiB or more, which no workspace holds. */
TEST(so_do_clips_that_spill) {
    FOR_ROUNDS(r, 12) {
        settings s = random_settings(r, WITHOUT_FILLING);
        while (!has_clip_wide_steps(&s.config) || s.config.n_mels < 20 || s.config.n_fft > 200) {
            settings_free(&s);
            s = random_settings(r, WITHOUT_FILLING);
        }
        s.config.hop_length = 2;
        check(r, &s.config, random_audio_of(r, &s.config, s.config.sample_rate, (1 << 20) / s.config.n_mels));
        settings_free(&s);
    }
}

TEST(and_samples_that_spill_for_their_level) {
    FOR_ROUNDS(r, 4) {
        mels_config config = preset_config("whisper");
        config.level = random_int(r, MELS_LEVEL_PEAK, MELS_LEVEL_RANGE);
        check(r, &config, noisy_audio(r, 22050, random_int(r, 270000, 400000)));
    }
}

typedef struct watch {
    int64_t most_bytes;
    int most_files;
    int polls, cancel_at;
} watch;

static int observe(void *user, int64_t frames) {
    (void)frames;
    watch *w = user;
    w->most_bytes = mels_max(w->most_bytes, heap_bytes());
    w->most_files = (int)mels_max(w->most_files, count_entries("spill"));
    return 0;
}

static int poll_cancel(void *user) {
    watch *w = user;
    return ++w->polls == w->cancel_at;
}

static mels_status run_watched(const rig *g, const audio *a, const char *folder, watch *w, int64_t capacity) {
    mels_source_spec spec = raw_spec(a);
    spec.name = "lecture";
    spec.temp_dir = folder;
    spec.cancelled = poll_cancel;
    spec.user = w;
    canvas c = canvas_create(NULL, &g->info, false, 1, capacity ? capacity : 512);
    c.output.drain = capacity ? NULL : observe;
    c.output.user = w;
    const int descriptors = count_entries("/proc/self/fd");
    const int64_t before = heap_bytes();
    mels_source *source = NULL;
    mels_status status = mels_source_open(&spec, &source, &last_error);
    if (status == MELS_OK)
        status = mels_transform_source(g->workspace, NULL, source, &c.output, NULL, &last_error);
    mels_source_close(source);
    w->most_bytes -= before;
    REQUIRE_EQUAL(heap_bytes(), before);
    REQUIRE_EQUAL(count_entries("/proc/self/fd"), descriptors);
    canvas_free(&c);
    return status;
}

TEST(a_spill_has_no_name_takes_no_heap_and_goes_where_it_is_told) {
    const mels_config config = preset_config("whisper");
    rig g = rig_create(&config);
    audio minutes = silent_audio(16000, 1, MELS_S16, INT64_C(16000) * 180), second = minutes;
    second.count = 16000;
    mkdir("spill", 0700);
    watch brief = {0}, lengthy = {0};
    REQUIRE_OK(run_watched(&g, &second, "nowhere", &brief, 0));
    REQUIRE_OK(run_watched(&g, &minutes, "spill", &lengthy, 0));
    REQUIRE_EQUAL(lengthy.most_files, 0);
    REQUIRE(lengthy.most_bytes <= brief.most_bytes + 64, "%ld bytes against %ld", (long)lengthy.most_bytes,
            (long)brief.most_bytes);
    REQUIRE_ERROR(run_watched(&g, &minutes, "nowhere", &brief, 0), MELS_ERR_IO, "lecture nowhere");
    for (int part = 1; part <= 4; part++) {
        watch impatient = {.cancel_at = lengthy.polls * part / 4};
        REQUIRE_ERROR(run_watched(&g, &minutes, "spill", &impatient, 0), MELS_ERR_CANCELLED, "");
    }
    audio_free(&minutes);
    rig_free(&g);
}

TEST(errors_name_the_source_once) {
    static const char *const presets[] = {"logmel", "parakeet"};
    rng r = {2};
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        const mels_config config = preset_config(presets[i]);
        rig g = rig_create(&config);
        audio a = noisy_audio(&r, 16000, 16000);
        watch w = {0};
        REQUIRE_ERROR(run_watched(&g, &a, NULL, &w, 99), MELS_ERR_CAPACITY, "lecture");
        ((float *)a.samples)[12345] = 1e30f;
        REQUIRE_ERROR(run_watched(&g, &a, NULL, &w, 200), MELS_ERR_SAMPLE, "lecture");
        ((float *)a.samples)[12345] = NAN;
        const mels_status status = run_watched(&g, &a, NULL, &w, 200);
        REQUIRE(status != MELS_OK && !strstr(last_error.message + 1, "lecture"), "%s", last_error.message);
        REQUIRE_ERROR(status, status, "lecture 12345");
        audio_free(&a);
        rig_free(&g);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_settings_give_the_bits_of_a_buffer),
        cmocka_unit_test(so_does_every_preset),
        cmocka_unit_test(so_do_clips_that_are_mostly_padding),
        cmocka_unit_test(so_do_clips_that_spill),
        cmocka_unit_test(and_samples_that_spill_for_their_level),
        cmocka_unit_test(a_spill_has_no_name_takes_no_heap_and_goes_where_it_is_told),
        cmocka_unit_test(errors_name_the_source_once),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

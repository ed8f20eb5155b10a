/* The routes of the FFT: which one a size takes, and that each gives the right numbers, however frames are tiled. */
#include "base/arena.h"
#include "base/bounds.h"
#include "cpu/kernels.h"
#include "fft/complex.h"
#include "support/drive.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_fftw(void) {
    return strcmp(mels_fft_name(), "fftw") == 0;
}

static int clear_variables(__attribute__((unused)) void **state) {
    return unsetenv("MELSTREAM_FFT") | unsetenv("MELSTREAM_ISA");
}

static mels_config bins_config(int32_t n_fft) {
    mels_config config = preset_config("spectrogram");
    config.n_fft = n_fft;
    config.window = MELS_WINDOW_HAMMING;
    return config;
}

static const char *route_of(int32_t n_fft) {
    const mels_config config = bins_config(n_fft);
    rig g = rig_create(&config);
    const char *name = g.info.fft;
    rig_free(&g);
    return name;
}

static void require_close(const features *a, const features *b) {
    double squares = 0, errors = 0;
    for (int64_t i = 0; i < a->frames * a->width; i++) {
        squares += (double)a->values[i] * a->values[i];
        errors += ((double)a->values[i] - b->values[i]) * ((double)a->values[i] - b->values[i]);
    }
    REQUIRE(sqrt(errors) <= 4 * FLT_EPSILON * sqrt(squares), "the routes differ by %g", sqrt(errors / squares));
}

/* A frame that comes out alone takes a single transform, and the others take a tile. */
static features run_by_lanes(const mels_config *config, const audio *a) {
    setenv("MELSTREAM_FFT", "lanes", 1);
    rig g = rig_create(config);
    assert_string_equal(g.info.fft, "lanes");
    const features tiled = run_whole(NULL, &g, a);
    audio range = *a;
    range.clip.frame_count = 1;
    for (range.clip.first_frame = 0; range.clip.first_frame < tiled.frames; range.clip.first_frame += 17) {
        features alone = run_into(NULL, &g, &range, 1);
        require_slice(&alone, &tiled, range.clip.first_frame, "alone");
        features_free(&alone);
    }
    rig_free(&g);
    return tiled;
}

static void check_size(rng *r, int32_t n_fft) {
    mels_config config = bins_config(n_fft);
    config.power = random_one_in(r, 2) ? 2 : random_int(r, 0, 1);
    config.win_length = random_one_in(r, 2) ? n_fft : random_int(r, 1, n_fft);
    config.hop_length = random_int(r, 1, (int32_t)mels_min(config.win_length + 2, 200));
    config.framing = MELS_FRAMING_SNIP;
    config.remove_dc = random_one_in(r, 3);
    audio a = noisy_audio(r, config.sample_rate, config.win_length + (int64_t)17 * config.hop_length);
    features lanes = run_by_lanes(&config, &a);
    if (has_fftw()) {
        setenv("MELSTREAM_FFT", "fftw", 1);
        features fftw = run_fresh(&config, &a);
        require_close(&lanes, &fftw);
        features_free(&fftw);
    }
    /* The reference takes most of the time, so it gets the first frame alone. The others equal FFTW's. */
    features_free(&lanes);
    a.count = config.win_length;
    for (int route = 0; route <= has_fftw(); route++) {
        setenv("MELSTREAM_FFT", route ? "fftw" : "lanes", 1);
        features first = run_fresh(&config, &a);
        require_reference(&first, &config, &a);
        features_free(&first);
    }
    audio_free(&a);
}

TEST(the_lane_fft_takes_every_even_size_with_factors_up_to_7) {
    static const int32_t larger[] = {4200, 8192, 2 * 19683, 2 * 2 * 7 * 2187, 65536};
    rng r = {5};
    for (size_t set = 0; mels_kernels_at(set); set++) {
        setenv("MELSTREAM_ISA", mels_kernels_at(set)->name, 1);
        for (int32_t n_fft = 2; n_fft <= 4096; n_fft += 2)
            if (mels_is_smooth(n_fft, 7) && random_int(&r, 1, 100) <= scaled(100))
                check_size(&r, n_fft);
        for (size_t i = set; i < COUNT_OF(larger); i += 2)
            if (larger[i] <= scaled(65536))
                check_size(&r, larger[i]);
    }
}

TEST(random_settings_agree_by_either_route) {
    FOR_ROUNDS(r, 300) {
        setenv("MELSTREAM_FFT", has_fftw() && random_one_in(r, 2) ? "fftw" : "lanes", 1);
        settings s = random_settings(r, WITHOUT_DITHER);
        size_t sets = 1;
        while (mels_kernels_at(sets))
            sets++;
        setenv("MELSTREAM_ISA", mels_kernels_at((size_t)random_int(r, 0, (int32_t)sets - 1))->name, 1);
        audio a = random_audio(r, &s.config);
        rig g = rig_create(&s.config);
        features whole = run_whole(r, &g, &a);
        require_reference(&whole, &s.config, &a);
        require_same(run_stream(r, &g, &a), &whole, "streamed");
        features_free(&whole);
        rig_free(&g);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(a_plan_names_its_route) {
    assert_string_equal(route_of(400), "lanes");
    assert_string_equal(route_of(401), mels_fft_name());
    assert_string_equal(route_of(440), mels_fft_name());
    setenv("MELSTREAM_FFT", "lanes", 1);
    assert_string_equal(route_of(440), mels_fft_name());
}

TEST(a_route_that_the_build_lacks_is_refused) {
    const mels_config config = bins_config(400);
    mels_plan *plan = NULL;
    setenv("MELSTREAM_FFT", "abacus", 1);
    REQUIRE_ERROR(mels_plan_create(&config, &plan, &last_error), MELS_ERR_UNSUPPORTED, "MELSTREAM_FFT abacus lanes");
    setenv("MELSTREAM_FFT", "fftw", 1);
    if (has_fftw())
        assert_string_equal(route_of(400), "fftw");
    else
        REQUIRE_ERROR(mels_plan_create(&config, &plan, &last_error), MELS_ERR_UNSUPPORTED, "MELSTREAM_FFT no FFTW");
}

static void check_complex(rng *r, int32_t size, int direction) {
    _Alignas(MELS_ALIGNMENT) float in[2 * 1024], out[2 * 1024];
    for (int32_t i = 0; i < 2 * size; i++)
        in[i] = (float)random_real(r, -1, 1);
    mels_fft *fft = mels_fft_create(size, direction);
    assert_non_null(fft);
    mels_fft_run(fft, in, out);
    mels_fft_destroy(fft);
    for (ptrdiff_t k = random_int(r, 0, size / 8); k < size; k += size / 8 + 1) {
        double re = 0, im = 0;
        for (ptrdiff_t i = 0; i < size; i++) {
            const double angle = direction * 2 * M_PI * (double)(i * k % size) / size;
            re += in[2 * i] * cos(angle) - in[2 * i + 1] * sin(angle);
            im += in[2 * i] * sin(angle) + in[2 * i + 1] * cos(angle);
        }
        REQUIRE(hypot(out[2 * k] - re, out[2 * k + 1] - im) < 8 * FLT_EPSILON * sqrt(size), "output %td of %d", k,
                size);
    }
}

TEST(the_complex_transform_is_right_in_both_directions) {
    rng r = {6};
    for (int32_t size = 1; size <= 1024; size += size < 100 ? 1 : 7)
        if (mels_is_smooth(size, MELS_LARGEST_FACTOR)) {
            check_complex(&r, size, MELS_FORWARD);
            check_complex(&r, size, MELS_BACKWARD);
        }
}

TEST(a_workspace_of_logmel_stays_under_3_mib) {
    const mels_config config = preset_config("logmel");
    rig g = rig_create(&config);
    REQUIRE(g.info.workspace_bytes < 3 << 20, "it takes %zu bytes", g.info.workspace_bytes);
    rig_free(&g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_lane_fft_takes_every_even_size_with_factors_up_to_7, clear_variables),
        cmocka_unit_test_setup(random_settings_agree_by_either_route, clear_variables),
        cmocka_unit_test_setup(a_plan_names_its_route, clear_variables),
        cmocka_unit_test_setup(a_route_that_the_build_lacks_is_refused, clear_variables),
        cmocka_unit_test_setup(the_complex_transform_is_right_in_both_directions, clear_variables),
        cmocka_unit_test_setup(a_workspace_of_logmel_stays_under_3_mib, clear_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* examples/filter.c, run as its comment says. */
#include "support/rounds.h"

#include <math.h>
#include <stdio.h>

enum { LENGTH = 8011, EDGE = 600 };

static double tone(int hz, int n) {
    return 0.3 * sin(2 * M_PI * hz * n / 16000);
}

TEST(it_keeps_the_tone_within_its_band) {
    FILE *in = tmpfile();
    assert_non_null(in);
    static float samples[LENGTH + 1];
    for (int n = 0; n < LENGTH; n++)
        samples[n] = (float)(tone(50, n) + tone(1000, n) + tone(6000, n));
    REQUIRE_EQUAL(fwrite(samples, sizeof *samples, LENGTH, in), LENGTH);
    REQUIRE_EQUAL(fseek(in, 0, SEEK_SET), 0);
    char command[4096];
    snprintf(command, sizeof command, "'%s' </dev/fd/%d", EXAMPLE, fileno(in));
    FILE *out = popen(command, "r"); // NOLINT(cert-env33-c): the command is the test's own
    assert_non_null(out);
    REQUIRE_EQUAL(fread(samples, sizeof *samples, LENGTH + 1, out), LENGTH);
    REQUIRE_EQUAL(pclose(out), 0);
    fclose(in);
    for (int n = EDGE; n < LENGTH - EDGE; n++)
        REQUIRE(fabs(samples[n] - tone(1000, n)) < 1e-3, "sample %d is %g", n, samples[n]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_keeps_the_tone_within_its_band)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

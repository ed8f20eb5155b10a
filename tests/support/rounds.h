/* cmocka, with seeded rounds whose failures say how to replay them.
 *
 *   MELS_TEST_SCALE   multiplies the number of rounds: 0.1 under an emulator, 100 for a long hunt
 *   MELS_TEST_SEED    draws other cases
 *   MELS_TEST_ROUND   runs that round alone
 */
#ifndef MELS_TESTS_ROUNDS_H
#define MELS_TESTS_ROUNDS_H

#include "os/compiler.h"
#include "support/signals.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct rounds {
    rng random;
    int64_t next, end;
    uint64_t salt;
} rounds;

rounds rounds_begin(const char *test, int64_t count);
bool rounds_next(rounds *state);

/* Runs the next statement about `count` times, with `r` pointing to that round's random numbers. */
#define FOR_ROUNDS(r, count)                                                                                           \
    for (rounds rounds_ = rounds_begin(__func__, count); rounds_next(&rounds_);)                                       \
        for (rng * (r) = &rounds_.random; r; (r) = NULL)

/* `count` times MELS_TEST_SCALE, and at least 1. */
int64_t scaled(int64_t count);

/* Names the settings and the clip that later failures are about. Either may be NULL. */
void describe_case(const mels_config *config, const audio *a);

_Noreturn void fail_case(const char *file, int line, const char *format, ...) MELS_PRINTF(3, 4);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail_case(__FILE__, __LINE__, __VA_ARGS__))
#define REQUIRE_EQUAL(got, wanted) require_equal((int64_t)(got), (int64_t)(wanted), #got, __FILE__, __LINE__)

/* For calls that are given &last_error. A failure must have that status, and a message with all of `words`, which are
 * separated by spaces. */
extern _Thread_local mels_error last_error;
#define REQUIRE_OK(call) require_status(call, MELS_OK, "", __FILE__, __LINE__)
#define REQUIRE_ERROR(call, status, words) require_status(call, status, words, __FILE__, __LINE__)

void require_equal(int64_t got, int64_t wanted, const char *what, const char *file, int line);
void require_status(mels_status got, mels_status wanted, const char *words, const char *file, int line);

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif

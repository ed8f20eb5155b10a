/* The decision to skip, convert, keep or refuse: a table of cases, and the promises that hold for all facts. */
#include "cli/corpus/verdict.h"
#include "support/rounds.h"

#define FACTS(input_state, record_state, output_state)                                                                 \
    .input = CLI_INPUT_##input_state, .record = CLI_RECORD_##record_state, .output = CLI_OUTPUT_##output_state

static const struct {
    const char *story;
    cli_facts facts;
    cli_verdict verdict;
} cases[] = {
    {"a new input", {FACTS(THERE, NONE, NONE)}, {CLI_CONVERT, CLI_FORGET}},
    {"it failed before", {FACTS(THERE, FAILURE, NONE)}, {CLI_CONVERT, CLI_FORGET}},
    {"up to date", {FACTS(THERE, CURRENT, WHOLE)}, {CLI_SKIP, CLI_CARRY}},
    {"--force", {FACTS(THERE, CURRENT, WHOLE), .redo = 1}, {CLI_CONVERT, CLI_RENEW}},
    {"output deleted", {FACTS(THERE, CURRENT, NONE)}, {CLI_CONVERT, CLI_FORGET}},
    {"output torn", {FACTS(THERE, CURRENT, DAMAGED)}, {CLI_CONVERT, CLI_REMOVE}},
    {"output replaced", {FACTS(THERE, CURRENT, FOREIGN)}, {CLI_CONVERT, CLI_FORGET}},
    {"audio changed", {FACTS(THERE, STALE, WHOLE)}, {CLI_CONVERT, CLI_REMOVE}},
    {"another file's id", {FACTS(THERE, OF_ANOTHER, WHOLE)}, {CLI_REFUSE, CLI_CARRY}},
    {"the same, forced", {FACTS(THERE, OF_ANOTHER, WHOLE), .redo = 1}, {CLI_REFUSE, CLI_CARRY}},
    {"the same, on purpose", {FACTS(THERE, OF_ANOTHER, WHOLE), .may_rebind = 1}, {CLI_CONVERT, CLI_REMOVE}},
    {"a mistyped path", {FACTS(MISSING, NONE, NONE)}, {CLI_CONVERT, CLI_FORGET}},
    {"audio out of reach", {FACTS(MISSING, STALE, WHOLE)}, {CLI_KEEP, CLI_CARRY}},
    {"a known id, mistyped", {FACTS(MISSING, OF_ANOTHER, WHOLE), .may_rebind = 1}, {CLI_KEEP, CLI_CARRY}},
    {"a bad row", {FACTS(BAD, NONE, NONE)}, {CLI_REPORT, CLI_FORGET}},
    {"a second file with its id", {FACTS(BAD, CURRENT, WHOLE)}, {CLI_REPORT, CLI_DROP}},
    {"of another run", {FACTS(NONE, CURRENT, WHOLE)}, {CLI_NO_ACTION, CLI_CARRY}},
    {"the same, torn", {FACTS(NONE, CURRENT, DAMAGED)}, {CLI_NO_ACTION, CLI_DROP}},
    {"the same, deleted", {FACTS(NONE, CURRENT, NONE)}, {CLI_NO_ACTION, CLI_FORGET}},
    {"audio deleted", {FACTS(NONE, CURRENT, WHOLE), .source_left = 1}, {CLI_NO_ACTION, CLI_DROP}},
    {"--prune", {FACTS(NONE, CURRENT, WHOLE), .prunes = 1}, {CLI_NO_ACTION, CLI_REMOVE}},
    {"the same, replaced", {FACTS(NONE, CURRENT, FOREIGN), .prunes = 1}, {CLI_NO_ACTION, CLI_FORGET}},
    {"the same, but named", {FACTS(MISSING, STALE, WHOLE), .prunes = 1}, {CLI_KEEP, CLI_CARRY}},
    {"another run's failure", {FACTS(NONE, FAILURE, NONE)}, {CLI_NO_ACTION, CLI_CARRY}},
    {"a bad file, deleted", {FACTS(NONE, FAILURE, NONE), .source_left = 1}, {CLI_NO_ACTION, CLI_FORGET}},
};

TEST(each_story_has_its_verdict) {
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const cli_verdict got = mels_cli_decide(cases[i].facts);
        REQUIRE(got.action == cases[i].verdict.action && got.fate == cases[i].verdict.fate, "%s: action %d, fate %d",
                cases[i].story, got.action, got.fate);
    }
}

TEST(no_facts_touch_a_foreign_file_or_lose_track_of_ours) {
    for (int n = 0; n < 4 * 5 * 4 * 16; n++) {
        const cli_facts facts = {n % 4, n / 4 % 5, n / 20 % 4, n / 80 % 2, n / 160 % 2, n / 320 % 2, n / 640};
        if (facts.record < CLI_RECORD_CURRENT && facts.output != CLI_OUTPUT_NONE)
            continue;
        const cli_verdict got = mels_cli_decide(facts);
        const bool ours = facts.output == CLI_OUTPUT_WHOLE || facts.output == CLI_OUTPUT_DAMAGED;
        const bool removes = got.fate == CLI_REMOVE || got.fate == CLI_RENEW;
        const bool is_pruned = facts.prunes && facts.input == CLI_INPUT_NONE;
        REQUIRE(!removes || (ours && (got.action == CLI_CONVERT || is_pruned)), "facts %d remove a file", n);
        REQUIRE(!removes || facts.output != CLI_OUTPUT_WHOLE || facts.input == CLI_INPUT_THERE || is_pruned,
                "facts %d remove features that cannot be made again", n);
        REQUIRE(!ours || got.fate != CLI_FORGET, "facts %d forget an output", n);
        REQUIRE(got.action != CLI_SKIP || (facts.record == CLI_RECORD_CURRENT && facts.output == CLI_OUTPUT_WHOLE),
                "facts %d skip what is not current", n);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_story_has_its_verdict),
        cmocka_unit_test(no_facts_touch_a_foreign_file_or_lose_track_of_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

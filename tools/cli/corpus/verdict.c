#include "verdict.h"

#include <assert.h>

static int is_ours(cli_output_state output) {
    return output == CLI_OUTPUT_WHOLE || output == CLI_OUTPUT_DAMAGED;
}

/* A record stays without its input, since several runs may fill one folder. */
static cli_record_fate fate_without_input(cli_facts facts) {
    if (facts.prunes)
        return is_ours(facts.output) ? CLI_REMOVE : CLI_FORGET;
    if (facts.record == CLI_RECORD_FAILURE)
        return facts.source_left ? CLI_FORGET : CLI_CARRY;
    if (facts.output == CLI_OUTPUT_WHOLE && !facts.source_left)
        return CLI_CARRY;
    return is_ours(facts.output) ? CLI_DROP : CLI_FORGET;
}

cli_verdict mels_cli_decide(cli_facts facts) {
    assert(facts.record >= CLI_RECORD_CURRENT || facts.output == CLI_OUTPUT_NONE);
    if (facts.input == CLI_INPUT_NONE)
        return (cli_verdict){CLI_NO_ACTION, fate_without_input(facts)};
    if (facts.input == CLI_INPUT_BAD)
        return (cli_verdict){CLI_REPORT, is_ours(facts.output) ? CLI_DROP : CLI_FORGET};
    if (facts.output != CLI_OUTPUT_WHOLE)
        return (cli_verdict){CLI_CONVERT, is_ours(facts.output) ? CLI_REMOVE : CLI_FORGET};
    if (facts.record == CLI_RECORD_OF_ANOTHER && !facts.may_rebind)
        return (cli_verdict){CLI_REFUSE, CLI_CARRY};
    if (facts.input == CLI_INPUT_MISSING)
        return (cli_verdict){CLI_KEEP, CLI_CARRY};
    if (facts.record != CLI_RECORD_CURRENT)
        return (cli_verdict){CLI_CONVERT, CLI_REMOVE};
    return facts.redo ? (cli_verdict){CLI_CONVERT, CLI_RENEW} : (cli_verdict){CLI_SKIP, CLI_CARRY};
}

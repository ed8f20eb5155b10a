#include "cli/base/flags.h"
#include "cli/base/text.h"
#include "commands.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, USAGE_BYTES = 256 };

static const struct {
    const char *operands;
    const char *purpose;
} commands[] = {
    [CLI_EXTRACT] = {"[OPTION...] INPUT... -o OUTPUT",
                     "Turns audio into features. An INPUT is a file, a folder, a tar shard, or - for standard input. "
                     "One input and\n"
                     "an OUTPUT that ends in .npy writes that file. Otherwise OUTPUT is a folder that mirrors the\n"
                     "inputs, and a second run goes on where the first one stopped."},
    [CLI_INFO] = {"[OPTION...] [FILE]",
                  "Prints the settings in force, their memory and latency, and the shape that FILE gives."},
    [CLI_PRESETS] = {"[--json]", "Lists the presets, what each one matches, and whether it can run live."},
    [CLI_STATS] = {"[OPTION...] INPUT... -o STATS.npy",
                   "Measures each bin's mean and deviation over a corpus, for extract --stats."},
    [CLI_PLOT] = {"[OPTION...] AUDIO -o PICTURE.png", "Draws the features of a clip of any length."},
    [CLI_GATHER] = {"[OPTION...] FOLDER", "Joins the manifests and archives that shards wrote to FOLDER."},
};

static void print_option(const char *usage, const char *help) {
    if (strlen(usage) + 4 > HELP_COLUMN)
        printf("  %s\n%*s%s", usage, HELP_COLUMN, "", help);
    else
        printf("  %-*s%s", HELP_COLUMN - 2, usage, help);
}

static void print_flags(cli_command command) {
    const cli_flag *flag = NULL;
    printf("\nOptions:\n");
    for (size_t i = 0; (flag = mels_cli_flag_at(i)); i++) {
        if (!((flag->commands >> command) & 1))
            continue;
        char usage[USAGE_BYTES];
        cli_text text = CLI_TEXT(usage);
        if (flag->letter)
            mels_cli_text_format(&text, "-%c, ", flag->letter);
        mels_cli_text_format(&text, "--%s %s", flag->name, flag->value ? flag->value : "");
        print_option(usage, flag->help);
        printf("\n");
    }
}

static void print_setting(const mels_config *config, const mels_option_info *info) {
    char usage[USAGE_BYTES], value[MELS_VALUE_BYTES];
    cli_text text = CLI_TEXT(usage);
    mels_cli_text_format(&text, "--%s", info->name);
    for (char *c = usage; (c = strchr(c, '_'));)
        *c = '-';
    if (info->type == MELS_OPTION_SWITCH)
        mels_cli_text_format(&text, "[=false]");
    else if (info->choices)
        mels_cli_text_format(&text, " %s%s", info->choices, info->type == MELS_OPTION_CHOICE ? "" : "|N");
    else
        mels_cli_text_format(&text, info->type == MELS_OPTION_REAL ? " X" : " N");
    print_option(usage, info->help);
    if (mels_config_get(config, info->name, value, sizeof value, NULL) == MELS_OK)
        printf(" [%s]", value);
    printf("\n");
}

static void print_settings(const cli_request *request) {
    mels_option_info info = MELS_INIT(mels_option_info);
    const char *group = "";
    for (size_t i = 0; mels_option_at(i, &info); i++) {
        if (strcmp(group, info.group) != 0)
            printf("\nSettings: %s [with %s's values]\n", info.group, request->preset);
        group = info.group;
        print_setting(&request->config, &info);
    }
}

static void print_overview(void) {
    printf("melstream turns audio into mel spectrograms in fixed memory.\n\nUsage:\n");
    for (cli_command each = CLI_EXTRACT; each <= CLI_GATHER; each++)
        printf("  melstream %-7s %s\n", mels_cli_command_name(each), commands[each].operands);
    printf("\nExamples:\n"
           "  melstream extract --preset whisper speech.flac -o speech.npy\n"
           "  melstream extract --preset kaldi-fbank --n-mels 80 corpus/ -o features/\n"
           "  melstream extract --preset parakeet --manifest train.jsonl -o features/\n"
           "\nEach command has its own --help, which lists its options and then every setting.\n");
}

void mels_cli_help(const cli_request *request) {
    const cli_command command = request->command;
    if (command == CLI_NO_COMMAND) {
        print_overview();
        return;
    }
    printf("Usage: melstream %s %s\n\n%s\n", mels_cli_command_name(command), commands[command].operands,
           commands[command].purpose);
    print_flags(command);
    if (mels_cli_takes_settings(command))
        print_settings(request);
    printf("\nExit status: 0 all done, 1 an input or an output failed, 2 wrong usage.\n");
}

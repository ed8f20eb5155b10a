#include "cli/base/flags.h"
#include "commands.h"
#include "text/text.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, USAGE_BYTES = 256 };

static const struct {
    const char *operands;
    const char *purpose;
    const char *examples;
} commands[] = {
    [CLI_EXTRACT] = {"[OPTION...] INPUT... -o OUTPUT",
                     "Turns audio into features. An INPUT is a file, a folder, a tar shard, or - for standard input.\n"
                     "With one input, an OUTPUT that ends in .npy is that file. Otherwise OUTPUT is a folder that\n"
                     "mirrors the inputs, and a second run goes on where the first one stopped.",
                     "  melstream extract --preset whisper speech.flac -o speech.npy\n"
                     "  melstream extract --preset kaldi-fbank --n-mels 80 corpus/ -o features/\n"
                     "  melstream extract --preset parakeet --manifest train.jsonl -o features/\n"},
    [CLI_INFO] = {"[OPTION...] [FILE]",
                  "Prints the settings in force, their memory and latency, and the shape that FILE gives.",
                  "  melstream info --preset whisper speech.flac\n"},
    [CLI_PRESETS] = {"[--json]", "Lists the presets, what each one matches, and whether it can run live.",
                     "  melstream presets\n"
                     "  melstream presets --json\n"},
    [CLI_STATS] = {"[OPTION...] INPUT... -o STATS.npy",
                   "Measures each bin's mean and deviation over a corpus, for extract --stats.",
                   "  melstream stats --preset kaldi-fbank corpus/ -o stats.npy\n"
                   "  melstream extract --preset kaldi-fbank --stats stats.npy corpus/ -o features/\n"},
    [CLI_PLOT] = {"[OPTION...] AUDIO -o PICTURE.png", "Draws the features of a clip of any length.",
                  "  melstream plot --preset whisper speech.flac -o speech.png\n"},
    [CLI_GATHER] = {"[OPTION...] FOLDER", "Joins the manifests and archives that runs with --shard wrote to FOLDER.",
                    "  melstream extract --shard 0/2 corpus/ -o features/\n"
                    "  melstream extract --shard 1/2 corpus/ -o features/\n"
                    "  melstream gather features/\n"},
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
        mels_text text = MELS_TEXT(usage);
        if (flag->letter)
            mels_text_format(&text, "-%c, ", flag->letter);
        mels_text_format(&text, "--%s %s", flag->name, flag->value ? flag->value : "");
        print_option(usage, flag->help);
        printf("\n");
    }
}

static void print_setting(const mels_config *config, const mels_option_info *info) {
    char usage[USAGE_BYTES], value[MELS_VALUE_BYTES];
    mels_text text = MELS_TEXT(usage);
    mels_text_format(&text, "--%s", info->name);
    for (char *c = usage; (c = strchr(c, '_'));)
        *c = '-';
    if (info->type == MELS_OPTION_SWITCH)
        mels_text_format(&text, "[=false]");
    else if (info->choices)
        mels_text_format(&text, " %s%s", info->choices, info->type == MELS_OPTION_CHOICE ? "" : "|N");
    else
        mels_text_format(&text, info->type == MELS_OPTION_REAL ? " X" : " N");
    print_option(usage, info->help);
    if (mels_config_get(config, info->name, value, sizeof value, NULL) == MELS_OK)
        printf(" [%s]", value);
    printf("\n");
}

static void print_settings(const cli_request *request) {
    mels_option_info info = MELS_INIT(mels_option_info);
    const char *group = "";
    printf("Each setting changes one value of the preset. In brackets are the values in force, starting from %s.\n",
           request->preset);
    for (size_t i = 0; mels_option_at(i, &info); i++) {
        if (strcmp(group, info.group) != 0)
            printf("\nSettings: %s\n", info.group);
        group = info.group;
        print_setting(&request->config, &info);
    }
}

static void print_overview(void) {
    printf("melstream turns audio into mel spectrograms in fixed memory.\n\nUsage:\n");
    for (cli_command each = CLI_EXTRACT; each <= CLI_GATHER; each++)
        printf("  melstream %-7s %s\n", mels_cli_command_name(each), commands[each].operands);
    printf("\nExamples:\n%s", commands[CLI_EXTRACT].examples);
    printf("\nEach command has its own --help. melstream --help-settings lists the settings, such as --n-mels.\n");
}

static void print_command(cli_command command) {
    printf("Usage: melstream %s %s\n\n%s\n", mels_cli_command_name(command), commands[command].operands,
           commands[command].purpose);
    printf("\nExamples:\n%s", commands[command].examples);
    print_flags(command);
    printf("\nExit status: 0 all done, 1 an input or an output failed, 2 wrong usage.\n");
}

void mels_cli_help(const cli_request *request) {
    if (request->help_settings)
        print_settings(request);
    else if (request->command == CLI_NO_COMMAND)
        print_overview();
    else
        print_command(request->command);
}

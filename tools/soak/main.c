/* melstream-soak: shows that memory stays flat on this machine. */
#include "soak.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const scenario *const scenarios[] = {&reuse_scenario, &recreate_scenario, &churn_scenario,
                                            &files_scenario, &endless_scenario,  &fork_scenario};

/* Other threads may be running, so no exit handler may. */
static void print_help(void) {
    puts("Usage: melstream-soak [OPTION...] [FILE...]\n"
         "Runs many transforms while it watches resident memory, the heap, descriptors and threads, and checks every\n"
         "output against a fresh workspace's. Exit status: 0 flat, 1 growth or drift, 2 could not run.\n\n"
         "  --scenario NAME   one of those below, or all (default: reuse)\n"
         "  --transforms N    by all threads together (default: as below)\n"
         "  --threads N       each with its own workspace (default: 1; fork takes at least 4)\n"
         "  --preset NAME     as `melstream presets` lists them (default: logmel)\n"
         "  --input-rate HZ   of the clips in reuse, recreate and endless (default: the preset's)\n"
         "  --device D        cpu, cuda or cuda:N, where whole clips are transformed (default: cpu)\n"
         "  --seed N          draws other clips\n"
         "  --json            one line of JSON for each scenario, with its samples\n"
         "  FILE...           your own audio for the scenarios files and fork\n\n"
         "Scenarios:");
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        printf("  %-9s %s", scenarios[i]->name, scenarios[i]->summary);
        if (scenarios[i]->transforms)
            printf(" (%" PRId64 ")", scenarios[i]->transforms);
        putchar('\n');
    }
}

static int64_t number(const char *name, int64_t least, int64_t most) {
    char *end;
    errno = 0;
    const int64_t value = strtoll(optarg, &end, 10);
    if (errno || end == optarg || *end || value < least || value > most)
        give_up("--%s is \"%s\", but must be a whole number from %" PRId64 " to %" PRId64, name, optarg, least, most);
    return value;
}

/* Returns the scenario's name. */
static const char *parse_flags(int argc, char **argv, options *o) {
    static const struct option flags[] = {{"scenario", required_argument, NULL, 's'},
                                          {"transforms", required_argument, NULL, 'n'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"preset", required_argument, NULL, 'p'},
                                          {"input-rate", required_argument, NULL, 'r'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"seed", required_argument, NULL, 'e'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    const char *name = NULL;
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 's':
            name = optarg;
            break;
        case 'n':
            o->transforms = number("transforms", 2, INT64_C(1) << 50);
            break;
        case 't':
            o->threads = (int)number("threads", 1, MOST_THREADS);
            break;
        case 'p':
            o->preset = optarg;
            break;
        case 'r':
            o->input_rate = (int32_t)number("input-rate", 1000, 768000);
            break;
        case 'd':
            o->device = optarg;
            break;
        case 'e':
            o->seed = (uint64_t)number("seed", 0, INT64_MAX);
            break;
        case 'j':
            o->json = true;
            break;
        case 'h':
            print_help();
            exit(EXIT_SUCCESS);
        case 'v':
            printf("melstream-soak %s\n", mels_version());
            exit(EXIT_SUCCESS);
        default:
            give_up("--help lists the options");
        }
    }
    o->files = argv + optind;
    o->file_count = argc - optind;
    return name ? name : o->file_count ? "files" : "reuse";
}

static void check_files(const options *o, const char *name) {
    if (o->file_count && strcmp(name, "files") != 0 && strcmp(name, "fork") != 0 && strcmp(name, "all") != 0)
        give_up("the scenario %s reads no files, but %s was given", name, o->files[0]);
    for (int i = 0; i < o->file_count; i++)
        if (access(o->files[i], R_OK) != 0)
            give_up("%s: %s", o->files[i], strerror(errno));
}

int main(int argc, char **argv) {
    options o = {.config = MELS_INIT(mels_config), .preset = "logmel", .device = "cpu", .threads = 1};
    const char *name = parse_flags(argc, argv, &o);
    check_files(&o, name);
    mels_error error = MELS_INIT(mels_error);
    OR_GIVE_UP(mels_config_preset(&o.config, o.preset, &error), error);
    o.input_rate = o.input_rate ? o.input_rate : o.config.sample_rate;

    static record r;
    int status = EXIT_FLAT;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (strcmp(name, "all") != 0 && strcmp(name, scenarios[i]->name) != 0)
            continue;
        if (scenarios[i]->cpu_only && is_gpu(o.device)) {
            if (strcmp(name, "all") != 0)
                give_up("the scenario %s runs on the cpu alone: a GPU takes no live stream and survives no fork", name);
            continue;
        }
        run_scenario(scenarios[i], &o, &r);
        const verdict v = judge(&r);
        print_report(&r, &v);
        status = v.fault_count ? EXIT_GROWTH_OR_DRIFT : status;
    }
    if (!r.scenario)
        give_up("there is no scenario \"%s\": --help lists them", name);
    return status;
}

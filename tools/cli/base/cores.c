#include "cores.h"

#include "text/text.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t online_cores(void) {
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

#if !defined(__linux__)

size_t mels_cli_usable_cores(void) {
    return online_cores();
}

#else

enum { MOST_CPUS = 8192 };

typedef enum cgroup_version { CGROUP_V1, CGROUP_V2 } cgroup_version;

static size_t affinity_cores(void) {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) == 0)
        return (size_t)CPU_COUNT_S(sizeof sets, sets);
    return online_cores();
}

/* The first two numbers of a small file; 0 for what is missing or no number. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[MELS_PATH_BYTES], line[64] = "", *rest = NULL;
    FILE *file = mels_format(path, sizeof path, "%s/%s", folder, name) ? fopen(path, "re") : NULL;
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

/* Rounded up, so that a quota of 1.5 cores is used in full. SIZE_MAX if there is none. */
static size_t quota_cores(const char *folder, cgroup_version version) {
    long long quota[2], period[2];
    read_numbers(folder, version == CGROUP_V2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (version == CGROUP_V1) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (size_t)((quota[0] - 1) / quota[1] + 1) : SIZE_MAX;
}

/* Any group above ours can limit us too. In a container, only the top one may be mounted. */
static size_t least_quota(const char *mount, char *group, cgroup_version version) {
    size_t least = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[MELS_PATH_BYTES];
        *end = '\0';
        mels_format(folder, sizeof folder, "%s%s", mount, group);
        const size_t cores = quota_cores(folder, version);
        least = cores < least ? cores : least;
    }
    return least;
}

/* A line of /proc/self/cgroup: "0::/group" in version 2, or "3:cpu,cpuacct:/group" in version 1. */
static size_t quota_of_line(char *line) {
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group)
        return SIZE_MAX;
    *group++ = '\0';
    group[strcspn(group, "\n")] = '\0';
    if (!*controllers)
        return least_quota("/sys/fs/cgroup", group, CGROUP_V2);
    char padded[256];
    mels_format(padded, sizeof padded, ",%s,", controllers);
    return strstr(padded, ",cpu,") ? least_quota("/sys/fs/cgroup/cpu", group, CGROUP_V1) : SIZE_MAX;
}

size_t mels_cli_usable_cores(void) {
    size_t cores = affinity_cores();
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return cores;
    for (char line[MELS_PATH_BYTES]; fgets(line, sizeof line, groups);) {
        const size_t quota = quota_of_line(line);
        cores = quota < cores ? quota : cores;
    }
    fclose(groups);
    return cores;
}

#endif

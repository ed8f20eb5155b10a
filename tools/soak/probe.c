#include "probe.h"

#include "give_up.h"
#include "heap.h"
#include "transformer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_proc(const char *path) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        give_up("cannot open %s: %s", path, strerror(errno));
    return fd;
}

/* opendir would allocate. */
static int64_t count_entries(const char *folder) {
    _Alignas(struct dirent64) char buffer[4096];
    const int fd = open_proc(folder);
    int64_t count = 0;
    for (long bytes; (bytes = syscall(SYS_getdents64, fd, buffer, sizeof buffer)) > 0;)
        for (long at = 0; at < bytes; at += ((const struct dirent64 *)(buffer + at))->d_reclen)
            count += buffer[at + offsetof(struct dirent64, d_name)] != '.';
    close(fd);
    return count;
}

static int64_t resident_bytes(void) {
    char text[256] = "";
    const int fd = open_proc("/proc/self/statm");
    const char *second_field = read(fd, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(fd);
    if (!second_field)
        give_up("cannot read /proc/self/statm");
    return strtoll(second_field, NULL, 10) * sysconf(_SC_PAGESIZE);
}

sample take_sample(int64_t transforms, const char *device) {
    const int64_t device_bytes = device_bytes_in_use(device);
    mels_cache_info cache = MELS_INIT(mels_cache_info);
    mels_cache_describe(&cache);
    return (sample){.transforms = transforms,
                    .resident_bytes = resident_bytes(),
                    .heap_bytes = heap_bytes(),
                    .heap_blocks = heap_blocks(),
                    .allocations = heap_calls(),
                    .cache_idle_bytes = (int64_t)cache.idle_bytes,
                    .descriptors = count_entries("/proc/self/fd") - 1, /* less the one that lists them */
                    .threads = count_entries("/proc/self/task"),
                    .device_bytes = device_bytes};
}

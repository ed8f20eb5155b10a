/* Preloaded, it kills the process just before its KILL_AT-th write, rename or removal. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count_step(void) {
    static atomic_long steps;
    const char *fatal = getenv("KILL_AT");
    if (fatal && ++steps == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

/* The names in the C library are given apart, so that these need not match its declarations. */
long counted_write(int fd, const void *data, size_t bytes, long offset) __asm__("pwrite64");
int counted_rename(int from_folder, const char *from, int to_folder, const char *to) __asm__("renameat");
int counted_unlink(int folder, const char *name, int flags) __asm__("unlinkat");

long counted_write(int fd, const void *data, size_t bytes, long offset) {
    count_step();
    return syscall(SYS_pwrite64, fd, data, bytes, offset);
}

int counted_rename(int from_folder, const char *from, int to_folder, const char *to) {
    count_step();
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}

int counted_unlink(int folder, const char *name, int flags) {
    count_step();
    return (int)syscall(SYS_unlinkat, folder, name, flags);
}

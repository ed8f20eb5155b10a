#include "os/child.h"

#include "base/memory.h"
#include "os/descriptor.h"
#include "os/lock.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INPUT_FD = 3 };

#if defined(__linux__)

static int make_pipe(int ends[2]) {
    return pipe2(ends, O_CLOEXEC);
}

static int borrow_offset(int input) {
    (void)input; /* opening /dev/fd/N gives the child an offset of its own */
    return -1;
}

#else

#if defined(__APPLE__)
#include <crt_externs.h>
#define environ (*_NSGetEnviron()) /* a shared library has no other way to it */
#elif !defined(__GLIBC__)
extern char **environ;
#endif

static int make_pipe(int ends[2]) {
    if (pipe(ends) != 0)
        return -1;
    for (int i = 0; i < 2; i++)
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    return 0;
}

/* Opening /dev/fd/N only duplicates N, so the child moves the file's offset, which has to be put back. */
static int borrow_offset(int input) {
    return mels_fd_offset(input) == 0 ? mels_fd_duplicate(input) : -1;
}

#endif

static int open_pipe(int *read_end, int *write_end) {
    int ends[2];
    if (make_pipe(ends) != 0)
        return errno;
    *read_end = mels_fd_raise(ends[0]);
    *write_end = mels_fd_raise(ends[1]);
    return *read_end < 0 || *write_end < 0 ? EMFILE : 0;
}

/* All three descriptors lie above INPUT_FD, so that no step overwrites one that a later step needs. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, int input, int output, int log) {
    int code = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int handed[] = {[STDOUT_FILENO] = output, [STDERR_FILENO] = log, [INPUT_FD] = input};
    for (int fd = STDOUT_FILENO; !code && fd <= INPUT_FD; fd++)
        code = posix_spawn_file_actions_adddup2(actions, handed[fd], fd);
#if defined(__linux__) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
    if (!code)
        code = posix_spawn_file_actions_addclosefrom_np(actions, INPUT_FD + 1);
#endif
    return code;
}

/* A process group of its own keeps the terminal's Ctrl-C for the host to act on, and lets us stop a wrapper script
 * together with what it started. Should the host die, the child ends at its next write. */
static void arrange_signals(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
}

static char **copy_environment(const char *const hidden[]) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = mels_alloc_zeroed((count + 1) * sizeof(char *));
    for (size_t i = 0, kept = 0; copy && i < count; i++) {
        const char *const *name = hidden;
        while (*name && strncmp(environ[i], *name, strlen(*name)) != 0)
            name++;
        if (!*name)
            copy[kept++] = environ[i];
    }
    return copy;
}

static int spawn(pid_t *pid, const char *const arguments[], char *const environment[], int input, int output, int log) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    arrange_signals(&attributes);
    int code = arrange_descriptors(&actions, input, output, log);
    if (!code)
        code = posix_spawnp(pid, arguments[0], &actions, &attributes, (char *const *)arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

int mels_child_start(mels_child *child, const char *const arguments[], const char *const hidden[], int input) {
    assert(input > INPUT_FD);
    int output = -1, log = -1;
    pid_t pid = 0;
    char **environment = copy_environment(hidden);
    if (!environment)
        return ENOMEM;
    child->borrowed = borrow_offset(input);
    /* A fork by another thread just now would inherit the pipes' write ends, and we would never see them close. */
    mels_lock(MELS_LOCK_DECODE);
    int code = open_pipe(&child->output, &output);
    if (!code)
        code = open_pipe(&child->log, &log);
    if (!code)
        code = spawn(&pid, arguments, environment, input, output, log);
    mels_fd_close(&output);
    mels_fd_close(&log);
    mels_unlock(MELS_LOCK_DECODE);
    mels_dealloc(environment);
    child->pid = code ? 0 : pid;
    child->parent = getpid();
    return code;
}

static bool reap(mels_child *child, int options) {
    pid_t reaped = -1;
    int status = 0;
    for (errno = EINTR; child->pid && reaped < 0 && errno == EINTR;)
        reaped = waitpid(child->pid, &status, options);
    if (reaped == 0)
        return false;
    if (reaped > 0) {
        child->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }
    child->pid = 0;
    return true;
}

bool mels_child_has_ended(mels_child *child) {
    return reap(child, WNOHANG);
}

void mels_child_stop(mels_child *child) {
    /* Asking first makes sure that the number is still our child's. */
    if (child->parent == getpid() && !mels_child_has_ended(child)) {
        kill(-child->pid, SIGKILL);
        reap(child, 0);
    }
    if (child->parent == getpid() && child->borrowed >= 0)
        lseek(child->borrowed, 0, SEEK_SET);
    mels_fd_close(&child->borrowed);
    mels_fd_close(&child->output);
    mels_fd_close(&child->log);
}

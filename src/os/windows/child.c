#include "os/child.h"

#include "base/memory.h"
#include "os/descriptor.h"
#include "os/system.h"
#include "os/windows/win32.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { INPUT_STREAM, OUTPUT_STREAM, LOG_STREAM, STREAMS };

/* Large, since mels_fd_wait may nap whenever the pipe is empty. */
enum { PIPE_BYTES = 256 * 1024 };

static int last_error(void) {
    mels_win32_fail();
    return errno;
}

/* On PATH alone: CreateProcess would try the working folder first, which may hold anyone's downloads. */
static int find_program(const char *name, wchar_t path[MELS_WIDE_PATH]) {
    wchar_t wide[MELS_WIDE_PATH];
    const wchar_t *folders = _wgetenv(L"PATH");
    if (!folders || !*folders || mels_win32_widen(name, wide) != 0)
        return ENOENT;
    const DWORD length = SearchPathW(folders, wide, L".exe", MELS_WIDE_PATH, path, NULL);
    return length > 0 && length < MELS_WIDE_PATH ? 0 : ENOENT;
}

static int join(const char *const arguments[], wchar_t line[MELS_WIDE_PATH]) {
    char text[MELS_WIDE_PATH] = "";
    for (size_t used = 0; *arguments; arguments++) {
        assert(!strpbrk(*arguments, "\"\\")); /* they are the library's own words, so none needs escaping */
        used += (size_t)snprintf(text + used, sizeof text - used, "\"%s\" ", *arguments);
        if (used >= sizeof text)
            return E2BIG;
    }
    return mels_win32_widen(text, line) == 0 ? 0 : errno;
}

static bool is_hidden(const wchar_t *variable, const char *const hidden[]) {
    wchar_t name[MELS_WIDE_PATH];
    for (; *hidden; hidden++)
        if (mels_win32_widen(*hidden, name) == 0 && _wcsnicmp(variable, name, wcslen(name)) == 0)
            return true;
    return false;
}

/* A block of texts that an empty one ends. */
static wchar_t *copy_environment(const char *const hidden[]) {
    wchar_t *all = GetEnvironmentStringsW();
    if (!all)
        return NULL;
    size_t length = 0;
    while (all[length])
        length += wcslen(all + length) + 1;
    wchar_t *copy = mels_alloc_zeroed((length + 2) * sizeof *copy);
    for (wchar_t *variable = all, *next = copy; copy && *variable; variable += length) {
        length = wcslen(variable) + 1;
        if (!is_hidden(variable, hidden))
            next = wmemcpy(next, variable, length) + length;
    }
    FreeEnvironmentStringsW(all);
    return copy;
}

static int open_pipe(int *read_end, HANDLE *write_end) {
    HANDLE ours = NULL;
    if (!CreatePipe(&ours, write_end, NULL, PIPE_BYTES))
        return last_error();
    *read_end = mels_win32_adopt(ours);
    return *read_end < 0 ? errno : 0;
}

/* Opened anew, so that the child has an offset of its own. */
static int reopen(int input, HANDLE *file) {
    HANDLE again =
        ReOpenFile(mels_win32_handle(input), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0);
    if (again == INVALID_HANDLE_VALUE)
        return last_error();
    *file = again;
    return 0;
}

/* The child inherits the three streams and nothing else. It has a hidden console of its own, so Ctrl-C is left for the
 * host to act on.
 */
static int spawn(mels_child *child, const wchar_t *program, wchar_t *line, wchar_t *environment,
                 HANDLE streams[STREAMS]) {
    void *room[32];
    SIZE_T bytes = sizeof room;
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = streams[INPUT_STREAM],
                                            .hStdOutput = streams[OUTPUT_STREAM],
                                            .hStdError = streams[LOG_STREAM]},
                            .lpAttributeList = (void *)room};
    for (int i = 0; i < STREAMS; i++)
        SetHandleInformation(streams[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &bytes))
        return last_error();
    const DWORD manner = EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW;
    PROCESS_INFORMATION made = {0};
    const bool started =
        UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams,
                                  STREAMS * sizeof *streams, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE, manner, environment, NULL, &start.StartupInfo, &made);
    const int code = started ? 0 : last_error();
    DeleteProcThreadAttributeList(start.lpAttributeList);
    if (started)
        CloseHandle(made.hThread);
    child->process = made.hProcess;
    child->pid = (int)made.dwProcessId;
    return code;
}

int mels_child_start(mels_child *child, const char *const arguments[], const char *const hidden[], int input) {
    wchar_t program[MELS_WIDE_PATH], line[MELS_WIDE_PATH];
    HANDLE streams[STREAMS] = {0};
    wchar_t *environment = copy_environment(hidden);
    int code = environment ? find_program(arguments[0], program) : ENOMEM;
    if (!code)
        code = join(arguments, line);
    if (!code)
        code = reopen(input, &streams[INPUT_STREAM]);
    if (!code)
        code = open_pipe(&child->output, &streams[OUTPUT_STREAM]);
    if (!code)
        code = open_pipe(&child->log, &streams[LOG_STREAM]);
    if (!code)
        code = spawn(child, program, line, environment, streams);
    mels_dealloc(environment);
    for (int i = 0; i < STREAMS; i++)
        if (streams[i])
            CloseHandle(streams[i]);
    child->parent = mels_os_process();
    return code;
}

static bool reap(mels_child *child, DWORD wait_ms) {
    DWORD status = 0;
    if (!child->pid)
        return true;
    if (WaitForSingleObject(child->process, wait_ms) == WAIT_TIMEOUT)
        return false;
    /* A crash gives a status with its top bit set, which must not pass for "unknown". */
    if (GetExitCodeProcess(child->process, &status))
        child->exit_status = (int)(status & INT32_MAX);
    CloseHandle(child->process);
    child->pid = 0;
    return true;
}

bool mels_child_has_ended(mels_child *child) {
    return reap(child, 0);
}

/* What the child has started in turn, as the launchers of package managers do, ends at its next write. */
void mels_child_stop(mels_child *child) {
    if (!mels_child_has_ended(child)) {
        TerminateProcess(child->process, 1);
        reap(child, INFINITE);
    }
    mels_fd_close(&child->output);
    mels_fd_close(&child->log);
}

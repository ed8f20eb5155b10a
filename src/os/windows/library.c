#include "os/library.h"

#include "os/windows/win32.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Sets `path` to `name` in the folder of the program or DLL that this code is in. */
static bool find_beside_self(const wchar_t *name, wchar_t path[MELS_WIDE_PATH]) {
    static const wchar_t inside = 0;
    const DWORD by_address = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE self = NULL;
    const DWORD length =
        GetModuleHandleExW(by_address, &inside, &self) ? GetModuleFileNameW(self, path, MELS_WIDE_PATH) : 0;
    wchar_t *slash = length && length + wcslen(name) < MELS_WIDE_PATH ? wcsrchr(path, L'\\') : NULL;
    if (!slash)
        return false;
    wmemcpy(slash + 1, name, wcslen(name) + 1);
    return GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
}

/* What the library needs in turn is looked for beside it. Nothing is looked for in the working folder. */
void *mels_library_load(const char *name, const char *variable) {
    wchar_t wide[MELS_WIDE_PATH], path[MELS_WIDE_PATH];
    if (mels_win32_widen(variable, wide) != 0)
        return NULL;
    const wchar_t *named = _wgetenv(wide);
    if (mels_win32_widen(name, wide) != 0)
        return NULL;
    if (named && *named ? _wfullpath(path, named, MELS_WIDE_PATH) != NULL : find_beside_self(wide, path))
        return LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    return LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void *mels_library_loaded(const char *name) {
    return GetModuleHandleA(name);
}

bool mels_library_bind(void *library, const char *name, void *function) {
    const FARPROC address = GetProcAddress(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

const char *mels_library_problem(void) {
    const DWORD code = GetLastError();
    return code == ERROR_MOD_NOT_FOUND    ? "the DLL, or one that it needs, was not found"
           : code == ERROR_PROC_NOT_FOUND ? "the DLL lacks a function"
                                          : "Windows refused the DLL";
}

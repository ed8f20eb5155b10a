#include "os/paths.h"

#include "base/memory.h"
#include "os/system.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

static int last_error(void) {
    mels_win32_fail();
    return errno;
}

/* Opens a file or a folder, only to ask about it. */
static int open_to_ask(const char *path, HANDLE *file) {
    wchar_t wide[MELS_WIDE_PATH];
    if (mels_win32_path(path, wide) != 0)
        return errno;
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    *file = CreateFileW(wide, 0, sharing, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    return *file == INVALID_HANDLE_VALUE ? last_error() : 0;
}

static int narrow(const wchar_t *wide, char text[MELS_PATH_BYTES]) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, MELS_PATH_BYTES, NULL, NULL) ? 0 : last_error();
}

int mels_path_look(const char *path, mels_path_facts *facts) {
    HANDLE file = NULL;
    BY_HANDLE_FILE_INFORMATION info;
    const int code = open_to_ask(path, &file);
    if (code)
        return code;
    *facts = (mels_path_facts){.kind = MELS_PATH_SPECIAL};
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &info))
        *facts = (mels_path_facts){info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? MELS_PATH_FOLDER : MELS_PATH_FILE,
                                   info.dwVolumeSerialNumber, (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow};
    CloseHandle(file);
    return 0;
}

bool mels_path_exists(const char *path) {
    wchar_t wide[MELS_WIDE_PATH];
    return mels_win32_path(path, wide) == 0 && GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
}

int mels_path_real(const char *path, char real[MELS_PATH_BYTES]) {
    wchar_t wide[MELS_WIDE_PATH];
    HANDLE file = NULL;
    int code = open_to_ask(path, &file);
    if (code)
        return code;
    const DWORD length = GetFinalPathNameByHandleW(file, wide, MELS_WIDE_PATH, 0);
    code = length >= MELS_WIDE_PATH ? ENAMETOOLONG : length ? 0 : last_error();
    CloseHandle(file);
    if (code)
        return code;
    /* It comes as \\?\C:\folder or \\?\UNC\server\folder. */
    const bool is_on_server = wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0;
    wide[6] = is_on_server ? L'\\' : wide[6];
    code = narrow(wide + (is_on_server ? 6 : 4), real);
    if (!code)
        mels_path_use_slashes(real);
    return code;
}

void mels_path_use_slashes(char *path) {
    while ((path = strchr(path, '\\')) != NULL)
        *path = '/';
}

const char *mels_path_home(void) {
    return mels_os_variable("USERPROFILE");
}

struct mels_listing {
    HANDLE search;
    WIN32_FIND_DATAW entry;
    bool has_begun;
    char name[MELS_PATH_BYTES];
};

int mels_listing_open(const char *folder, mels_listing **listing) {
    char pattern[MELS_PATH_BYTES];
    wchar_t wide[MELS_WIDE_PATH];
    WIN32_FIND_DATAW first;
    if (!mels_format(pattern, sizeof pattern, "%s/*", folder))
        return ENAMETOOLONG;
    if (mels_win32_path(pattern, wide) != 0)
        return errno;
    HANDLE search = FindFirstFileW(wide, &first);
    if (search == INVALID_HANDLE_VALUE)
        return last_error();
    *listing = mels_alloc(sizeof **listing);
    if (*listing)
        **listing = (mels_listing){.search = search, .entry = first};
    else
        FindClose(search);
    return *listing ? 0 : ENOMEM;
}

void mels_listing_close(mels_listing *listing) {
    FindClose(listing->search);
    mels_dealloc(listing);
}

int mels_listing_next(mels_listing *listing, const char **name, mels_path_kind *kind) {
    *name = NULL;
    if (listing->has_begun && !FindNextFileW(listing->search, &listing->entry))
        return GetLastError() == ERROR_NO_MORE_FILES ? 0 : last_error();
    listing->has_begun = true;
    const DWORD attributes = listing->entry.dwFileAttributes;
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT)
        *kind = MELS_PATH_LINK;
    else
        *kind = attributes & FILE_ATTRIBUTE_DIRECTORY ? MELS_PATH_FOLDER : MELS_PATH_FILE;
    const int code = narrow(listing->entry.cFileName, listing->name);
    *name = code ? NULL : listing->name;
    return code;
}

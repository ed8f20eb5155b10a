#include "os/paths.h"

#include "os/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

_Static_assert(PATH_MAX <= MELS_PATH_BYTES, "realpath fills up to PATH_MAX bytes");

static mels_path_kind kind_of(mode_t mode) {
    if (S_ISREG(mode))
        return MELS_PATH_FILE;
    return S_ISDIR(mode) ? MELS_PATH_FOLDER : S_ISLNK(mode) ? MELS_PATH_LINK : MELS_PATH_SPECIAL;
}

int mels_path_look(const char *path, mels_path_facts *facts) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    *facts = (mels_path_facts){kind_of(status.st_mode), (uint64_t)status.st_dev, status.st_ino};
    return 0;
}

bool mels_path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

int mels_path_real(const char *path, char real[MELS_PATH_BYTES]) {
    return realpath(path, real) ? 0 : errno;
}

void mels_path_use_slashes(char *path) {
    (void)path;
}

const char *mels_path_home(void) {
    return mels_os_variable("HOME");
}

int mels_listing_open(const char *folder, mels_listing **listing) {
    *listing = (mels_listing *)opendir(folder);
    return *listing ? 0 : errno;
}

void mels_listing_close(mels_listing *listing) {
    closedir((DIR *)listing);
}

/* Most entries need no system call: their type comes with their name. */
int mels_listing_next(mels_listing *listing, const char **name, mels_path_kind *kind) {
    struct stat status;
    errno = 0;
    const struct dirent *entry = readdir((DIR *)listing);
    *name = entry ? entry->d_name : NULL;
    if (!entry)
        return errno;
    if (entry->d_type != DT_UNKNOWN)
        *kind = kind_of(DTTOIF(entry->d_type));
    else if (fstatat(dirfd((DIR *)listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        *kind = kind_of(status.st_mode);
    else
        *kind = MELS_PATH_FILE; /* so that opening it tells what is wrong */
    return 0;
}

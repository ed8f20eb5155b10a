#include "os/library.h"

#include "os/system.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The last is for the command as pip installs it. */
static const char *const places[] = {".", ("../" MELS_LIBRARY_FOLDER), "../lib*/python3*/*-packages/melstream"};

/* The folder of the program or extension that this code is in, with glob's special characters escaped. */
static bool find_own_folder(char pattern[2 * PATH_MAX]) {
    char path[PATH_MAX];
    Dl_info self;
    const char *file = dladdr(places, &self) ? self.dli_fname : "";
#if defined(__linux__)
    if (!strstr(file, ".so")) /* of a program, glibc tells only the name that it was called by */
        file = "/proc/self/exe";
#endif
    if (!strchr(file, '/') || !realpath(file, path))
        return false;
    for (const char *c = path, *end = strrchr(path, '/'); c < end; c++) {
        if (strchr("*?[\\", *c))
            *pattern++ = '\\';
        *pattern++ = *c;
    }
    *pattern = '\0';
    return true;
}

/* Opens a path, or looks for a bare name in the system's folders. */
static void *open_library(const char *name) {
#if defined(__APPLE__)
    /* Given a bare name, dlopen would also search the working folder. Homebrew keeps a library of which macOS has an
     * older copy out of lib/, in a folder named after it. The system's own are not files, so each path is just tried.
     */
    if (!strchr(name, '/')) {
        static const char *const prefixes[] = {"/opt/homebrew", "/usr/local"};
        char path[PATH_MAX];
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
            snprintf(path, sizeof path, "%s/lib/%s", prefixes[i], name);
            void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
            if (library)
                return library;
            snprintf(path, sizeof path, "%s/opt/%.*s/lib/%s", prefixes[i], (int)strcspn(name, "."), name, name);
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
            if (library)
                return library;
        }
        snprintf(path, sizeof path, "/usr/lib/%s", name);
        return dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
#endif
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *mels_library_load(const char *name, const char *variable) {
    const char *named = mels_os_variable(variable);
    if (named)
        return open_library(named);
    char folder[2 * PATH_MAX], pattern[3 * PATH_MAX];
    const size_t count = find_own_folder(folder) ? sizeof places / sizeof *places : 0;
    for (size_t i = 0; i < count; i++) {
        glob_t found;
        snprintf(pattern, sizeof pattern, "%s/%s/%s", folder, places[i], name);
        if (glob(pattern, 0, NULL, &found) == 0) {
            void *library = open_library(found.gl_pathv[0]);
            globfree(&found);
            return library;
        }
    }
    return open_library(name);
}

void *mels_library_loaded(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_NOLOAD);
}

bool mels_library_bind(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

const char *mels_library_problem(void) {
    const char *problem = dlerror();
    return problem ? problem : "no reason was given";
}

/* A private mapping for reading is as good as a copy. */
#include <io.h>
#include <stdlib.h>

#define mmap(address, bytes, access, flags, fd, offset) copy_of_file(fd, bytes)

static inline void *copy_of_file(int fd, size_t bytes) {
    void *copy = malloc(bytes);
    if (!copy || _lseeki64(fd, 0, SEEK_SET) != 0 || _read(fd, copy, (unsigned)bytes) != (int)bytes)
        abort();
    return copy;
}

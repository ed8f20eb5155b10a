/* Structs that end in long strings, without the room that those leave unused: as payloads for a sorter. */
#ifndef MELS_CLI_PACKING_H
#define MELS_CLI_PACKING_H

#include <stddef.h>
#include <string.h>

/* The offsets of the strings, in order and ended by 0. All that comes before the first is numbers. */
typedef size_t cli_packing[6];

/* Returns the bytes that it wrote. */
static inline size_t mels_cli_pack(const cli_packing packing, const void *from, char *packed) {
    char *end = (char *)memcpy(packed, from, packing[0]) + packing[0];
    for (const size_t *string = packing; *string; string++)
        end = stpcpy(end, (const char *)from + *string) + 1;
    return (size_t)(end - packed);
}

/* Returns the end of what it read. */
static inline const char *mels_cli_unpack(const cli_packing packing, const char *packed, void *to) {
    memcpy(to, packed, packing[0]);
    packed += packing[0];
    for (const size_t *string = packing; *string; string++)
        packed += stpcpy((char *)to + *string, packed) + 1 - ((char *)to + *string);
    return packed;
}

/* Far quicker than an assignment. */
static inline void mels_cli_copy_packable(const cli_packing packing, const void *from, void *to) {
    memcpy(to, from, packing[0]);
    for (const size_t *string = packing; *string; string++)
        stpcpy((char *)to + *string, (const char *)from + *string);
}

#endif

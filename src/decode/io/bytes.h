/* Numbers and names as headers store them. */
#ifndef MELS_DECODE_IO_BYTES_H
#define MELS_DECODE_IO_BYTES_H

#include "base/bounds.h"

#include <stdbool.h>
#include <string.h>

static inline uint32_t mels_le16(const uint8_t *p) {
    return (uint32_t)p[0] | (uint32_t)p[1] << 8;
}

static inline uint32_t mels_be16(const uint8_t *p) {
    return (uint32_t)p[0] << 8 | (uint32_t)p[1];
}

static inline uint32_t mels_le32(const uint8_t *p) {
    return mels_le16(p) | mels_le16(p + 2) << 16;
}

static inline uint32_t mels_be32(const uint8_t *p) {
    return mels_be16(p) << 16 | mels_be16(p + 2);
}

static inline uint64_t mels_le64(const uint8_t *p) {
    return mels_le32(p) | (uint64_t)mels_le32(p + 4) << 32;
}

static inline uint64_t mels_be64(const uint8_t *p) {
    return (uint64_t)mels_be32(p) << 32 | mels_be32(p + 4);
}

static inline uint32_t mels_u16(const uint8_t *p, bool big_endian) {
    return big_endian ? mels_be16(p) : mels_le16(p);
}

static inline uint32_t mels_u32(const uint8_t *p, bool big_endian) {
    return big_endian ? mels_be32(p) : mels_le32(p);
}

/* A size from a header, limited so that a few can be added without overflow. No real input comes near the limit. */
static inline int64_t mels_claimed(uint64_t size) {
    return size < (uint64_t)MELS_MAX_POSITION ? (int64_t)size : MELS_MAX_POSITION;
}

static inline bool mels_begins(const uint8_t *p, const char *text) {
    return memcmp(p, text, strlen(text)) == 0;
}

/* The first place where the `length` bytes of `wanted` lie, or NULL. */
static inline const uint8_t *mels_find_bytes(const uint8_t *p, size_t bytes, const char *wanted, size_t length) {
    for (const uint8_t *end = p + bytes; (p = memchr(p, wanted[0], (size_t)(end - p))) && (size_t)(end - p) >= length;
         p++)
        if (memcmp(p, wanted, length) == 0)
            return p;
    return NULL;
}

/* Whether four bytes could name a chunk. */
static inline bool mels_is_fourcc(const uint8_t *p) {
    for (int i = 0; i < 4; i++)
        if (p[i] < ' ' || p[i] > '~')
            return false;
    return true;
}

/* No control characters but white space. */
static inline bool mels_is_text(const uint8_t *p, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (p[i] == 0x7F || (p[i] < ' ' && (p[i] < '\t' || p[i] > '\r')))
            return false;
    return true;
}

/* Whether nearly all is ASCII or UTF-8. That tells text from quiet 8-bit audio, which has no control characters either.
 */
static inline bool mels_is_mostly_utf8(const uint8_t *p, size_t bytes) {
    size_t stray = 0;
    for (size_t i = 0; i < bytes; i++) {
        const size_t more = p[i] < 0xC2 || p[i] > 0xF4 ? 0 : p[i] < 0xE0 ? 1 : p[i] < 0xF0 ? 2 : 3;
        size_t found = 0;
        while (found < more && i + found + 1 < bytes && (p[i + found + 1] & 0xC0) == 0x80)
            found++;
        stray += p[i] >= 0x80 && (!more || found < more);
        i += found;
    }
    return 8 * stray <= bytes;
}

static inline size_t mels_leading_zeros(const uint8_t *p, size_t bytes) {
    size_t zeros = 0;
    while (zeros < bytes && !p[zeros])
        zeros++;
    return zeros;
}

#endif

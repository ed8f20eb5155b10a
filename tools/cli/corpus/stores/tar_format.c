#include "tar_format.h"

#include "cli/base/fail.h"

#include <string.h>
#include <unistd.h>

enum { BLOCK = 512, NAME_BYTES = 100, MAGIC_AT = 257 };

static int64_t in_blocks(int64_t bytes) {
    return (bytes + BLOCK - 1) / BLOCK * BLOCK;
}

/* In eleven octal digits or, from 8 GiB on, in binary. */
static void fill_number(unsigned char field[12], int64_t value) {
    if (mels_format((char *)field, 12, "%011llo", (unsigned long long)value))
        return;
    for (int i = 11; i > 0; i--, value >>= 8)
        field[i] = (unsigned char)value;
    field[0] = 0x80;
}

static void fill_header(unsigned char header[BLOCK], const char *name, char type, int64_t bytes, int64_t mtime) {
    unsigned sum = 0;
    memset(header, 0, BLOCK);
    memcpy(header, name, strnlen(name, NAME_BYTES));
    mels_format((char *)header + 100, 24, "%07o%c%07o%c%07o", type == '5' ? 0755 : 0644, 0, 0, 0, 0);
    fill_number(header + 124, bytes);
    fill_number(header + 136, mtime > 0 ? mtime : 0);
    memset(header + 148, ' ', 8);
    header[156] = (unsigned char)type;
    memcpy(header + MAGIC_AT, "ustar  ", 8);
    for (int i = 0; i < BLOCK; i++)
        sum += header[i];
    mels_format((char *)header + 148, 7, "%06o", sum);
}

int64_t mels_cli_tar_header_bytes(const char *name) {
    const int64_t length = (int64_t)strlen(name);
    return length > NAME_BYTES ? BLOCK + in_blocks(length + 1) + BLOCK : BLOCK;
}

mels_status mels_cli_tar_pad(cli_appender *out, mels_error *error) {
    static const char zeros[BLOCK];
    return mels_cli_put(out, zeros, (size_t)(in_blocks(mels_cli_position(out)) - mels_cli_position(out)), error);
}

mels_status mels_cli_tar_put_header(cli_appender *out, const mels_member *member, mels_error *error) {
    unsigned char header[BLOCK];
    const size_t length = strlen(member->name);
    if (length > NAME_BYTES) {
        fill_header(header, "././@LongLink", 'L', (int64_t)length + 1, 0);
        CLI_TRY(mels_cli_put(out, header, BLOCK, error));
        CLI_TRY(mels_cli_put(out, member->name, length + 1, error));
        CLI_TRY(mels_cli_tar_pad(out, error));
    }
    fill_header(header, member->name, member->kind == MELS_MEMBER_FOLDER ? '5' : '0', member->bytes, member->mtime);
    return mels_cli_put(out, header, BLOCK, error);
}

mels_status mels_cli_tar_end(cli_appender *out, mels_error *error) {
    static const char zeros[2 * BLOCK];
    CLI_TRY(mels_cli_put(out, zeros, sizeof zeros, error));
    return mels_cli_flush(out, error);
}

/* It starts as ours do, or with the zeros that a crash leaves, and if it is short it lacks the zeros that end a tar. */
int mels_cli_tar_recognise(int fd, int64_t size, int64_t bytes) {
    static const char zeros[2 * BLOCK];
    char head[BLOCK] = "", tail[2 * BLOCK] = "x";
    if (pread(fd, head, sizeof head, 0) < 0 ||
        (size >= (int64_t)sizeof tail && pread(fd, tail, sizeof tail, size - (int64_t)sizeof tail) < 0))
        return 0;
    return memcmp(head, zeros, sizeof head) == 0 ||
           (memcmp(head + MAGIC_AT, "ustar  ", 8) == 0 && !head[MAGIC_AT + 8] &&
            (size == bytes || memcmp(tail, zeros, sizeof tail) != 0));
}

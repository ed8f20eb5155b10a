#include "ids.h"

#include "text/names.h"

#include <string.h>
#include <xxhash.h>

int mels_cli_is_safe_id(const char *id) {
    const size_t top = strcspn(id, "/");
    if (id[top] && mels_is_among(" settings.json manifest.jsonl feats.ark feats.scp ", id, top))
        return 0;
    return mels_stays_inside(id) && !mels_starts_with(id, CLI_WORK_PREFIX) &&
           strlen(id) + sizeof ".npy" <= MELS_PATH_BYTES;
}

static int is_space(uint32_t code) {
    return code == ' ' || code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x202F ||
           code == 0x205F || code == 0x3000;
}

void mels_cli_make_ark_key(char *id) {
    for (const char *from = id; *from;) {
        const char *start = from;
        const uint32_t code = mels_next_character(&from);
        const int kept = mels_is_printable(code) && !is_space(code);
        const size_t length = kept ? (size_t)(from - start) : 1;
        memmove(id, kept ? start : "_", length);
        id += length;
    }
    *id = '\0';
}

int mels_cli_in_shard(const cli_shard *shard, const char *id) {
    return shard->count == 1 || XXH64(id, strlen(id), 0) % (uint64_t)shard->count == (uint64_t)shard->index;
}

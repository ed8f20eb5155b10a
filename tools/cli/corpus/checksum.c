#include "checksum.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"

#include <assert.h>
#include <xxhash.h>

static mels_status hash_output(int fd, const cli_row *row, size_t header_bytes, XXH64_state_t *hash, cli_appender *copy,
                               mels_error *error) {
    char header[256], values[1 << 16];
    const int64_t start = row->offset < 0 ? 0 : row->offset;
    assert(header_bytes <= sizeof header);
    CLI_TRY(mels_cli_read_at(fd, start, header, header_bytes, row->output, error));
    if (copy)
        CLI_TRY(mels_cli_put(copy, header, header_bytes, error));
    XXH64_reset(hash, 0);
    for (int64_t done = (int64_t)header_bytes; done < row->bytes; done += (int64_t)sizeof values) {
        const size_t step = row->bytes - done < (int64_t)sizeof values ? (size_t)(row->bytes - done) : sizeof values;
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        CLI_TRY(mels_cli_read_at(fd, start + done, values, step, row->output, error));
        XXH64_update(hash, values, step);
        if (copy)
            CLI_TRY(mels_cli_put(copy, values, step, error));
    }
    XXH64_update(hash, header, header_bytes);
    return MELS_OK;
}

mels_status mels_cli_checksum(int fd, const cli_row *row, size_t header_bytes, cli_appender *copy, uint64_t *checksum,
                              mels_error *error) {
    XXH64_state_t *hash = XXH64_createState();
    if (!hash)
        return CLI_FAIL_MEMORY(error);
    const mels_status status = hash_output(fd, row, header_bytes, hash, copy, error);
    *checksum = status == MELS_OK ? XXH64_digest(hash) : 0;
    XXH64_freeState(hash);
    return status;
}

/* For a build with MELS_ARCHIVE=OFF. */
#include "dataset/shards/archive.h"

mels_status mels_archive_visit(const mels_shard_spec *spec, const mels_caller *caller, mels_header_visitor *visit,
                               void *user, mels_error *error) {
    (void)caller, (void)visit, (void)user;
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "%.700s: tar shards need libarchive, and this melstream was built without it (MELS_ARCHIVE)",
                     spec->path);
}

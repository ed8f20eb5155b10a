/* Writes one clip's features as they are made: a .npy, or a matrix of a Kaldi archive. */
#ifndef MELS_CLI_ARRAY_H
#define MELS_CLI_ARRAY_H

#include "cli/base/files.h"
#include "extractor.h"
#include "text/text.h"

#include <xxhash.h>

/* Headers have a fixed size, so that they can be filled in once the frames have been counted. */
enum { CLI_NPY_HEADER_BYTES = 128, CLI_ARK_HEADER_BYTES = 15 };

typedef struct cli_array cli_array;

/* How an array is laid out in a file. */
typedef struct cli_array_form {
    size_t header_bytes;
    int follows_layout; /* or else each frame is a row, whatever the settings say */
    int64_t most_frames;
    void (*fill_header)(const cli_array *array, const cli_outcome *outcome, char *header);
} cli_array_form;

extern const cli_array_form mels_cli_npy_form, mels_cli_kaldi_form;

struct cli_array {
    const cli_recipe *recipe;
    const cli_array_form *form;
    cli_appender out;
    int64_t start;
    int64_t frames;
    XXH64_state_t *hash; /* of the values and then the header */
    int spool;           /* channels after the first wait here when each must lie in one piece; or -1 */
    int64_t spooled;
};

/* An array serves one clip after another. Close it even if this fails. */
mels_status mels_cli_array_open(cli_array *array, const cli_recipe *recipe, mels_error *error);
void mels_cli_array_close(cli_array *array);

/* Starts a clip at `offset` of `fd`, and gives the sink for its frames. */
cli_sink mels_cli_array_begin(cli_array *array, const cli_array_form *form, int fd, int64_t offset, const char *name);
mels_status mels_cli_array_end(cli_array *array, const cli_outcome *outcome, mels_error *error);

/* Of the clip that has ended. */
int64_t mels_cli_array_bytes(const cli_array *array);
uint64_t mels_cli_array_checksum(const cli_array *array);

/* "float32", "float16" or "complex64". */
const char *mels_cli_dtype_name(const cli_recipe *recipe);

/* Adds the axes of a .npy, as "2, 80, 301". */
void mels_cli_text_add_shape(mels_text *text, const cli_recipe *recipe, int32_t channels, const char *frames);
void mels_cli_text_add_outcome_shape(mels_text *text, const cli_recipe *recipe, const cli_outcome *outcome);

typedef enum cli_npy_order { CLI_C_ORDER, CLI_FORTRAN_ORDER } cli_npy_order;

/* `descr` is NumPy's, such as "<f4". */
void mels_cli_npy_header(char header[CLI_NPY_HEADER_BYTES], const char *descr, cli_npy_order order, const char *shape);

#endif

#include "array.h"

#include "cli/base/fail.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written as they lie in memory");

enum { BUFFER_BYTES = 256 << 10, PIECE_VALUES = 4096 };

/* Half way from float16's largest number, 65504, to the next power of two: from here on, rounding gives infinity. */
#define FLOAT16_LIMIT 65520.0F

mels_status mels_cli_array_open(cli_array *array, const cli_recipe *recipe, mels_error *error) {
    *array = (cli_array){.recipe = recipe, .hash = XXH64_createState(), .spool = -1};
    array->out = (cli_appender){.buffer = malloc(BUFFER_BYTES), .capacity = BUFFER_BYTES};
    return array->hash && array->out.buffer ? MELS_OK : CLI_FAIL_MEMORY(error);
}

void mels_cli_array_close(cli_array *array) {
    if (!array->recipe)
        return;
    XXH64_freeState(array->hash);
    free(array->out.buffer);
    mels_cli_discard_fd(&array->spool);
}

/* With the bins first, Fortran's order stores one whole frame after another. Chunks come whole, and need no such trick.
 */
static int in_fortran_order(const cli_array *array) {
    return array->form->follows_layout && !array->recipe->request->chunk &&
           array->recipe->shape.layout == MELS_LAYOUT_BINS_FRAMES;
}

/* ---- Values ---- */

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Rounds to the nearest, ties to even, for magnitudes below FLOAT16_LIMIT. It has no branch, so it vectorises. */
static uint16_t to_float16(float value) {
    const uint32_t magnitude = bits_of(value) & 0x7FFFFFFFU;
    /* Beside 0.5, a float's last bit is worth 2^-24, as is that of a subnormal float16. */
    const uint32_t subnormal = bits_of(fabsf(value) + 0.5F) - bits_of(0.5F);
    const uint32_t normal = (magnitude - (112U << 23) + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
    const uint32_t is_subnormal = -(uint32_t)(magnitude < (113U << 23));
    return (uint16_t)(((bits_of(value) >> 16) & 0x8000U) | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

static mels_status check_float16(const float *values, size_t count, const char *source, mels_error *error) {
    int beyond = 0;
    for (size_t i = 0; i < count; i++)
        beyond |= !(fabsf(values[i]) < FLOAT16_LIMIT);
    for (size_t i = 0; beyond && i < count; i++)
        if (!(fabsf(values[i]) < FLOAT16_LIMIT))
            return CLI_FAIL(error, MELS_ERR_SAMPLE,
                            "%s: a value of %g is beyond the range of float16, which ends at 65504; use --dtype "
                            "float32, or compress the features",
                            source, values[i]);
    return MELS_OK;
}

static mels_status put_hashed(cli_array *array, const void *data, size_t bytes, mels_error *error) {
    XXH64_update(array->hash, data, bytes);
    return mels_cli_put(&array->out, data, bytes, error);
}

static mels_status put_values(cli_array *array, const float *values, size_t count, mels_error *error) {
    if (array->recipe->request->dtype == CLI_FLOAT32)
        return put_hashed(array, values, count * sizeof *values, error);
    uint16_t halves[PIECE_VALUES];
    for (size_t done = 0; done < count; done += PIECE_VALUES) {
        const size_t step = count - done < PIECE_VALUES ? count - done : PIECE_VALUES;
        for (size_t i = 0; i < step; i++)
            halves[i] = to_float16(values[done + i]);
        CLI_TRY(put_hashed(array, halves, step * sizeof *halves, error));
    }
    return MELS_OK;
}

/* ---- Channels that wait ---- */
/* For each block the spool holds a count, and then that many floats for every channel but the first. */

static mels_status spool_bytes(cli_array *array, const void *data, size_t bytes, mels_error *error) {
    if (array->spool < 0)
        CLI_TRY(mels_cli_open_scratch(array->recipe->request->temp_dir, &array->spool, error));
    CLI_TRY(mels_cli_write_at(array->spool, array->spooled, data, bytes, CLI_SCRATCH_NAME, error));
    array->spooled += (int64_t)bytes;
    return MELS_OK;
}

static mels_status put_spooled_channel(cli_array *array, int64_t channel, int64_t channels, mels_error *error) {
    float values[PIECE_VALUES];
    for (int64_t block = 0; block < array->spooled;) {
        size_t count = 0;
        CLI_TRY(mels_cli_read_at(array->spool, block, &count, sizeof count, CLI_SCRATCH_NAME, error));
        const int64_t bytes = (int64_t)(count * sizeof(float));
        const int64_t first = block + (int64_t)sizeof count + (channel - 1) * bytes;
        for (size_t done = 0; done < count; done += PIECE_VALUES) {
            const size_t step = count - done < PIECE_VALUES ? count - done : PIECE_VALUES;
            CLI_TRY(mels_cli_read_at(array->spool, first + (int64_t)(done * sizeof(float)), values,
                                     step * sizeof(float), CLI_SCRATCH_NAME, error));
            CLI_TRY(put_values(array, values, step, error));
        }
        block += (int64_t)sizeof count + (channels - 1) * bytes;
    }
    return MELS_OK;
}

static mels_status take(void *user, const cli_block *block, mels_error *error) {
    cli_array *array = user;
    const size_t pieces = in_fortran_order(array) ? 1 : (size_t)block->channels;
    const size_t count = (size_t)block->frames * block->frame_floats * (size_t)block->channels / pieces;
    array->frames += block->frames;
    if (array->frames > array->form->most_frames)
        return CLI_FAIL(error, MELS_ERR_CAPACITY, "%s: a Kaldi matrix holds 2^31 - 1 frames at most; use --format npy",
                        block->source);
    for (size_t c = 0; c < pieces && array->recipe->request->dtype == CLI_FLOAT16; c++)
        CLI_TRY(check_float16(block->data + c * block->channel_stride, count, block->source, error));
    if (pieces > 1)
        CLI_TRY(spool_bytes(array, &count, sizeof count, error));
    for (size_t c = 1; c < pieces; c++)
        CLI_TRY(spool_bytes(array, block->data + c * block->channel_stride, count * sizeof(float), error));
    return put_values(array, block->data, count, error);
}

static mels_status take_chunk(void *user, const cli_block *block, mels_error *error) {
    cli_array *array = user;
    const size_t count = (size_t)block->frames * block->frame_floats * (size_t)block->channels;
    array->frames += block->frames;
    if (array->recipe->request->dtype == CLI_FLOAT16)
        CLI_TRY(check_float16(block->data, count, block->source, error));
    return put_values(array, block->data, count, error);
}

/* ---- Headers ---- */

const char *mels_cli_dtype_name(const cli_recipe *recipe) {
    return recipe->shape.floats_per_bin == 2       ? "complex64"
           : recipe->request->dtype == CLI_FLOAT16 ? "float16"
                                                   : "float32";
}

void mels_cli_text_add_shape(mels_text *text, const cli_recipe *recipe, int32_t channels, const char *frames) {
    if (mels_cli_channel_axis(recipe, channels))
        mels_text_format(text, "%d, ", channels);
    if (recipe->shape.layout == MELS_LAYOUT_BINS_FRAMES)
        mels_text_format(text, "%d, %s", recipe->shape.bins, frames);
    else
        mels_text_format(text, "%s, %d", frames, recipe->shape.bins);
}

void mels_cli_text_add_outcome_shape(mels_text *text, const cli_recipe *recipe, const cli_outcome *outcome) {
    char frames[24];
    mels_format(frames, sizeof frames, "%lld",
                (long long)(outcome->chunks < 0 ? outcome->frames : outcome->chunk_frames));
    if (outcome->chunks >= 0)
        mels_text_format(text, "%lld, ", (long long)outcome->chunks);
    mels_cli_text_add_shape(text, recipe, outcome->channels, frames);
}

void mels_cli_npy_header(char header[CLI_NPY_HEADER_BYTES], const char *descr, cli_npy_order order, const char *shape) {
    static const char preamble[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, CLI_NPY_HEADER_BYTES - 10, 0};
    mels_text text = mels_text_in(header, CLI_NPY_HEADER_BYTES);
    mels_text_add(&text, preamble, sizeof preamble);
    mels_text_format(&text, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr,
                     order == CLI_FORTRAN_ORDER ? "True" : "False", shape);
    assert(!text.cut);
    memset(header + text.length, ' ', CLI_NPY_HEADER_BYTES - text.length);
    header[CLI_NPY_HEADER_BYTES - 1] = '\n';
}

static void fill_npy_header(const cli_array *array, const cli_outcome *outcome, char *header) {
    const cli_recipe *recipe = array->recipe;
    char shape[56];
    mels_text text = MELS_TEXT(shape);
    mels_cli_text_add_outcome_shape(&text, recipe, outcome);
    const char *descr = recipe->shape.floats_per_bin == 2       ? "<c8"
                        : recipe->request->dtype == CLI_FLOAT16 ? "<f2"
                                                                : "<f4";
    mels_cli_npy_header(header, descr, in_fortran_order(array) ? CLI_FORTRAN_ORDER : CLI_C_ORDER, shape);
}

static void fill_kaldi_header(const cli_array *array, const cli_outcome *outcome, char *header) {
    (void)outcome;
    static const char binary_float_matrix[] = {0, 'B', 'F', 'M', ' '};
    /* Kaldi refuses a matrix that has columns but no rows. */
    const int32_t sizes[2] = {(int32_t)array->frames, array->frames ? array->recipe->shape.bins : 0};
    memcpy(header, binary_float_matrix, sizeof binary_float_matrix);
    header += sizeof binary_float_matrix;
    for (int i = 0; i < 2; i++, header += sizeof *sizes) {
        *header++ = sizeof *sizes;
        memcpy(header, &sizes[i], sizeof *sizes);
    }
}

const cli_array_form mels_cli_npy_form = {CLI_NPY_HEADER_BYTES, 1, INT64_MAX, fill_npy_header};
const cli_array_form mels_cli_kaldi_form = {CLI_ARK_HEADER_BYTES, 0, INT32_MAX, fill_kaldi_header};

cli_sink mels_cli_array_begin(cli_array *array, const cli_array_form *form, int fd, int64_t offset, const char *name) {
    array->form = form;
    array->out.fd = fd;
    array->out.name = name;
    array->out.flushed = array->start = offset;
    array->out.used = array->form->header_bytes;
    memset(array->out.buffer, 0, array->out.used);
    array->frames = array->spooled = 0;
    XXH64_reset(array->hash, 0);
    return (cli_sink){.take = take, .take_chunk = take_chunk, .user = array, .channels_last = in_fortran_order(array)};
}

mels_status mels_cli_array_end(cli_array *array, const cli_outcome *outcome, mels_error *error) {
    cli_appender *out = &array->out;
    for (int32_t channel = 1; array->spooled && channel < outcome->channels; channel++)
        CLI_TRY(put_spooled_channel(array, channel, outcome->channels, error));

    char header[CLI_NPY_HEADER_BYTES];
    assert(array->frames == outcome->frames);
    array->form->fill_header(array, outcome, header);
    XXH64_update(array->hash, header, array->form->header_bytes);
    if (out->flushed == array->start) /* a short clip goes out in one write */
        memcpy(out->buffer, header, array->form->header_bytes);
    else
        CLI_TRY(mels_cli_write_at(out->fd, array->start, header, array->form->header_bytes, out->name, error));
    return mels_cli_flush(out, error);
}

int64_t mels_cli_array_bytes(const cli_array *array) {
    return mels_cli_position(&array->out) - array->start;
}

uint64_t mels_cli_array_checksum(const cli_array *array) {
    return XXH64_digest(array->hash);
}

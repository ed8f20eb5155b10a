#include "cuda/stages/ring.h"

#include "base/error.h"
#include "base/fpmode.h"
#include "os/tempfile.h"

#include <inttypes.h>
#include <string.h>

/* Samples move to the file a block at a time, each block with all its rows. */
enum { BLOCK = 4096, RING_FLOATS = 2 << 20, READ_FLOATS = 16384 };

static int32_t count_converters(const mels_settings *settings) {
    return mels_uses_libsamplerate(settings->config.resampler) ? settings->channels : 0;
}

void mels_gpu_ring_carve(mels_gpu_ring *ring, const mels_settings *settings, mels_arena *arena) {
    ring->capacity = mels_round_up(RING_FLOATS / settings->channels, BLOCK);
    ring->rows = mels_arena_floats(arena, ring->capacity * settings->channels);
    ring->interleaved = mels_arena_floats(arena, READ_FLOATS);
    ring->mixed = mels_arena_floats(arena, BLOCK);
    ring->converters = mels_arena_take(arena, count_converters(settings), sizeof(mels_libsrc *));
}

uint64_t mels_gpu_ring_converter_bytes(const mels_settings *settings) {
    const uint64_t count = (uint64_t)count_converters(settings);
    return count ? count * mels_libsrc_bytes(settings->config.resampler) : 0;
}

mels_status mels_gpu_ring_create(mels_gpu_ring *ring, const mels_settings *settings, const mels_kernels *kernels,
                                 mels_error *error) {
    ring->kernels = kernels;
    for (; ring->converter_count < count_converters(settings); ring->converter_count++) {
        ring->converters[ring->converter_count] = mels_libsrc_create(settings->config.resampler);
        if (!ring->converters[ring->converter_count])
            return MELS_FAIL_MEMORY(error, "libsamplerate's state");
    }
    return MELS_OK;
}

void mels_gpu_ring_destroy(mels_gpu_ring *ring) {
    for (int32_t i = 0; i < ring->converter_count; i++)
        mels_libsrc_destroy(ring->converters[i]);
}

static bool converts(const mels_gpu_ring *ring) {
    return ring->ratio.up != ring->ratio.down;
}

void mels_gpu_ring_open(mels_gpu_ring *ring, const mels_cuda_reader *reader, const mels_clip *clip, int32_t channel,
                        mels_ratio ratio) {
    ring->reader = *reader;
    ring->form = (mels_samples){ring->interleaved, 0, clip->channels, clip->format};
    ring->ratio = ratio;
    ring->channel = channel;
    ring->channels = channel == MELS_CHANNEL_ALL ? clip->channels : 1;
    ring->taken = ring->filled = ring->oldest = ring->needed = 0;
    ring->ended = false;
    ring->file = -1;
    for (int32_t row = 0; converts(ring) && row < ring->channels; row++)
        mels_libsrc_reset(ring->converters[row]);
}

void mels_gpu_ring_close(mels_gpu_ring *ring) {
    mels_temp_close(ring->file);
}

static float *in_memory(const mels_gpu_ring *ring, int32_t row, int64_t position) {
    return ring->rows + row * ring->capacity + position % ring->capacity;
}

static int64_t in_file(const mels_gpu_ring *ring, int32_t row, int64_t position) {
    return ((position / BLOCK * ring->channels + row) * BLOCK + position % BLOCK) * (int64_t)sizeof(float);
}

static mels_status make_room(mels_gpu_ring *ring, mels_error *error) {
    if (ring->filled - ring->oldest < ring->capacity)
        return MELS_OK;
    for (int32_t row = 0; ring->oldest + BLOCK > ring->needed && row < ring->channels; row++) {
        if (ring->file < 0)
            MELS_TRY(mels_temp_open(ring->reader.temp_dir, &ring->file, error));
        MELS_TRY(mels_temp_write(ring->file, in_file(ring, row, ring->oldest), in_memory(ring, row, ring->oldest),
                                 BLOCK * sizeof(float), error));
    }
    ring->oldest += BLOCK;
    return MELS_OK;
}

/* Adds up to `room` samples to each row, within one block, and returns how many. With no input, the converters are fed
 * zeros, which push out the end of the clip. All rows use and make the same counts. */
static int64_t add(mels_gpu_ring *ring, mels_samples *input, int64_t room) {
    const int64_t count = !converts(ring) ? mels_min(input->count, room)
                          : input         ? mels_min(input->count, BLOCK)
                                          : BLOCK;
    int64_t used = count, made = count;
    const mels_fpmode mode = mels_fpmode_enter();
    for (int32_t row = 0; row < ring->channels; row++) {
        float *out = in_memory(ring, row, ring->filled);
        if (input)
            mels_samples_mix(input, ring->kernels, ring->channel == MELS_CHANNEL_ALL ? row : ring->channel, count,
                             converts(ring) ? ring->mixed : out);
        else
            memset(ring->mixed, 0, BLOCK * sizeof(float));
        if (converts(ring))
            made = mels_libsrc_run(ring->converters[row], &ring->ratio, ring->mixed, count, &used, out, room);
    }
    mels_fpmode_leave(mode);
    if (input)
        mels_samples_skip(input, used);
    return made;
}

static int64_t block_room(const mels_gpu_ring *ring) {
    return BLOCK - ring->filled % BLOCK;
}

static mels_status end(mels_gpu_ring *ring, mels_error *error) {
    const int64_t length = mels_ratio_length(&ring->ratio, ring->taken);
    while (converts(ring) && ring->filled < length) {
        MELS_TRY(make_room(ring, error));
        ring->filled += add(ring, NULL, mels_min(block_room(ring), length - ring->filled));
    }
    ring->ended = true;
    return MELS_OK;
}

static mels_status read_once(mels_gpu_ring *ring, mels_error *error) {
    mels_samples input = ring->form;
    const int64_t capacity = READ_FLOATS / input.channels;
    MELS_TRY(ring->reader.read(ring->reader.user, ring->interleaved, capacity, &input.count, error));
    if (input.count < 0 || input.count > capacity)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the reader gave %" PRId64 " samples, with room for %" PRId64,
                         input.count, capacity);
    if (input.count == 0)
        return end(ring, error);
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = mels_samples_check(&input, ring->kernels, ring->taken, error);
    mels_fpmode_leave(mode);
    MELS_TRY(status);
    ring->taken += input.count;
    while (input.count > 0) {
        MELS_TRY(make_room(ring, error));
        ring->filled += add(ring, &input, block_room(ring));
    }
    return MELS_OK;
}

mels_status mels_gpu_ring_fill(mels_gpu_ring *ring, int64_t count, mels_error *error) {
    while (ring->filled < count && !ring->ended)
        MELS_TRY(read_once(ring, error));
    return MELS_OK;
}

mels_status mels_gpu_ring_copy(const mels_gpu_ring *ring, int32_t row, int64_t first, int64_t count, float *out,
                               mels_error *error) {
    for (int64_t position = first, step = 0; position < first + count; position += step) {
        step = mels_min(first + count - position, BLOCK - position % BLOCK);
        float *place = out + (position - first);
        if (position >= ring->oldest)
            memcpy(place, in_memory(ring, row, position), (size_t)step * sizeof(float));
        else
            MELS_TRY(
                mels_temp_read(ring->file, in_file(ring, row, position), place, (size_t)step * sizeof(float), error));
    }
    return MELS_OK;
}

/* The steps between held frames and writing: PCEN, the clip's peak, the DCT, and each bin's mean and deviation. */

DEVICE int64_t row_of(const mels_gpu_track *track, int64_t frame) {
    return track->row + (frame - track->held_first);
}

DEVICE float *held_frame(const mels_gpu_plan *plan, const mels_gpu_track *track, int64_t frame) {
    return plan->held + row_of(track, frame) * plan->intermediate;
}

/* Its smoother runs from frame to frame, so a thread takes a band. */
KERNEL(pcen_kernel) {
    int32_t block = 0;
    const mels_gpu_plan *plan = &launch.plan;
    const mels_gpu_track *track = &find_piece(&launch, &block)->track;
    const float rest = powf(plan->pcen_bias, plan->pcen_power);
    ACROSS_BLOCK(i, share_of(block, MELS_GPU_THREADS, plan->bands)) {
        const int32_t band = block * MELS_GPU_THREADS + i;
        double *carried = plan->levels + (int64_t)track->slot * plan->bands + band;
        double level = track->first ? *carried : 1;
        for (int64_t frame = track->first; frame < track->first + track->count; frame++) {
            float *value = held_frame(plan, track, frame) + band;
            level += plan->pcen_weight * (*value - level);
            const float gain = powf((float)(plan->pcen_eps + level), -plan->pcen_gain);
            *value = finite_or_nan(powf(*value * gain + plan->pcen_bias, plan->pcen_power) - rest);
            if (frame + 1 == track->next_first)
                *carried = level;
        }
    }
}

/* Unsigned integers in the order of the floats, for atomicMax. 0 lies below them all. */
DEVICE uint32_t ordered(float value) {
    const uint32_t bits = __float_as_uint(value);
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

DEVICE float unordered(uint32_t key) {
    return __uint_as_float(key >> 31 ? key & 0x7fffffffu : ~key);
}

KERNEL(peak_kernel) {
    int32_t block = 0;
    const mels_gpu_plan *plan = &launch.plan;
    const mels_gpu_track *track = &find_piece(&launch, &block)->track;
    const bool leads = threadIdx.x == 0 && threadIdx.y == 0;
    uint32_t *block_peak = (uint32_t *)mels_gpu_shared;
    if (leads)
        *block_peak = 0;
    float peak = -INFINITY;
    ACROSS_ROWS(row, share_of(block, MELS_GPU_PEAK_FRAMES, track->count)) {
        const float *bands = held_frame(plan, track, track->first + (int64_t)block * MELS_GPU_PEAK_FRAMES + row);
        ACROSS_LANES(band, plan->bands) {
            peak = at_least(peak, bands[band]);
        }
    }
    __syncthreads();
    atomicMax(block_peak, ordered(peak));
    __syncthreads();
    if (leads)
        atomicMax(&plan->peaks[track->slot], *block_peak);
}

/* What dynamic_range raises a track's bands to. */
DEVICE float least_band(const mels_gpu_plan *plan, const mels_gpu_track *track) {
    return plan->limits_range ? unordered(plan->peaks[track->slot]) - plan->dynamic_range : -INFINITY;
}

KERNEL(cepstra_kernel) {
    int32_t block = 0;
    const mels_gpu_plan *plan = &launch.plan;
    const mels_gpu_track *track = &find_piece(&launch, &block)->track;
    const float least = least_band(plan, track);
    ACROSS_ROWS(row, share_of(block, MELS_GPU_ROWS, track->count)) {
        const int64_t frame = track->first + (int64_t)block * MELS_GPU_ROWS + row;
        const float *bands = held_frame(plan, track, frame);
        float *out = plan->cepstra + row_of(track, frame) * plan->coefficients;
        ACROSS_LANES(k, plan->coefficients) {
            out[k] = k == 0 && plan->energy ? bands[plan->bands] : apply_filter(&plan->dct, k, bands, least);
        }
    }
}

/* One bin of a track, through time. */
typedef struct series {
    const float *values; /* at frame held_first */
    int64_t step, held_first, last;
    float least;
    int32_t order; /* of the deltas that the bin holds */
} series;

DEVICE series series_of(const mels_gpu_plan *plan, const mels_gpu_track *track, int32_t bin) {
    const bool cepstral = plan->dct.filters > 0;
    const int64_t width = cepstral ? plan->coefficients : plan->intermediate;
    const int32_t order = (bin >= plan->coefficients) + (bin >= 2 * plan->coefficients);
    const float *values = (cepstral ? plan->cepstra : plan->held) + track->row * width;
    const series made = {values + (bin - order * plan->coefficients),    width, track->held_first, track->framed - 1,
                         cepstral ? -INFINITY : least_band(plan, track), order};
    return made;
}

DEVICE float coefficient_at(const series *bin, int64_t frame) {
    return at_least(bin->values[(frame - bin->held_first) * bin->step], bin->least);
}

/* The end frames repeat. */
DEVICE int64_t neighbour(const series *bin, int64_t frame, int32_t distance) {
    return mels_clamp(frame + distance, 0, bin->last);
}

DEVICE float delta_at(const series *bin, int64_t frame) {
    const float near = coefficient_at(bin, neighbour(bin, frame, 1)) - coefficient_at(bin, neighbour(bin, frame, -1));
    const float far = coefficient_at(bin, neighbour(bin, frame, 2)) - coefficient_at(bin, neighbour(bin, frame, -2));
    return (near + 2 * far) * 0.1f;
}

DEVICE float value_at(const series *bin, int64_t frame) {
    if (bin->order == 0)
        return coefficient_at(bin, frame);
    if (bin->order == 1)
        return delta_at(bin, frame);
    float sum = 0;
    for (int32_t distance = 1; distance <= MELS_DELTA_REACH; distance++)
        sum += (float)distance *
               (delta_at(bin, neighbour(bin, frame, distance)) - delta_at(bin, neighbour(bin, frame, -distance)));
    return sum * 0.1f;
}

DEVICE mels_gpu_moment *moment_of(const mels_gpu_plan *plan, const mels_gpu_track *track, int32_t row, int32_t bin) {
    return plan->moments + ((int64_t)track->slot * MELS_GPU_ROWS + row) * plan->width + bin;
}

/* A frame's number alone picks the sum that it joins, so that the bits do not depend on how a clip was cut up. */
KERNEL(moments_kernel) {
    int32_t block = 0;
    const mels_gpu_plan *plan = &launch.plan;
    const mels_gpu_track *track = &find_piece(&launch, &block)->track;
    const int64_t first = track->first, end = first + track->count;
    ACROSS_ROWS(row, MELS_GPU_ROWS) {
        ACROSS_LANES(lane, share_of(block, MELS_GPU_LANES, plan->width)) {
            const series bin = series_of(plan, track, block * MELS_GPU_LANES + lane);
            mels_gpu_moment *kept = moment_of(plan, track, row, block * MELS_GPU_LANES + lane), moment = {0, 0, 0};
            if (first == 0)
                moment.origin = value_at(&bin, 0);
            else
                moment = *kept;
            const int64_t skipped = (row + MELS_GPU_ROWS - first % MELS_GPU_ROWS) % MELS_GPU_ROWS;
            for (int64_t frame = first + skipped; frame < end; frame += MELS_GPU_ROWS) {
                const double distance = value_at(&bin, frame) - moment.origin;
                moment.sum += distance;
                moment.squares += distance * distance;
            }
            *kept = moment;
        }
    }
}

/* Means and factors, from the moments of all frames up to the piece's last. */
KERNEL(stats_kernel) {
    int32_t block = 0;
    const mels_gpu_plan *plan = &launch.plan;
    const mels_gpu_track *track = &find_piece(&launch, &block)->track;
    const double frames = (double)(track->first + track->count);
    float *stats = plan->clip_stats + (int64_t)track->slot * 2 * plan->width;
    ACROSS_BLOCK(i, share_of(block, MELS_GPU_THREADS, plan->width)) {
        const int32_t bin = block * MELS_GPU_THREADS + i;
        mels_gpu_moment total = *moment_of(plan, track, 0, bin);
        for (int32_t row = 1; row < MELS_GPU_ROWS; row++) {
            total.sum += moment_of(plan, track, row, bin)->sum;
            total.squares += moment_of(plan, track, row, bin)->squares;
        }
        stats[bin] = (float)(total.origin + total.sum / frames);
        stats[plan->width + bin] =
            mels_normal_factor(plan->normalize, total.sum, total.squares, frames, 1, plan->var_eps, plan->std_eps);
    }
}

/* A program of an earlier release, which runs with today's shared library:  old_program PRESET FILE > floats
 * It exits with the library's status. */
#ifdef RELEASE_0_2_0
#include "0.2.0/melstream.h"
#else
#include "0.1.0/melstream.h"
#endif
#include "guarded.h"

#include <stdio.h>

enum { BLOCK_FLOATS = 1 << 16 };

static float block[BLOCK_FLOATS];

static int write_block(void *bins, int64_t frames) {
    return fwrite(block, sizeof(float) * (size_t) * (int32_t *)bins, (size_t)frames, stdout) != (size_t)frames;
}

int main(int argc, char **argv) {
    GUARDED(mels_error, error);
    GUARDED(mels_config, config);
    GUARDED(mels_plan_info, info);
    GUARDED(mels_option_info, option);
    GUARDED(mels_source_info, about);
    GUARDED(mels_result, result);
    const mels_source_spec spec = {.size = sizeof spec, .path = argv[argc - 1]};
    mels_plan *plan = NULL;
    mels_workspace *workspace = NULL;
    mels_source *source = NULL;

    mels_option_at(0, &option.value);
    if (!mels_config_preset(&config.value, argv[1], &error.value) &&
        !mels_plan_create(&config.value, &plan, &error.value) &&
        !mels_workspace_create(plan, NULL, 0, &workspace, &error.value) &&
        !mels_source_open(&spec, &source, &error.value)) {
        mels_plan_describe(plan, &info.value);
        mels_source_describe(source, &about.value);
        const mels_output output = {.size = sizeof output,
                                    .data = block,
                                    .capacity = BLOCK_FLOATS / info.value.bins,
                                    .frame_stride = info.value.bins,
                                    .bin_stride = 1,
                                    .drain = write_block,
                                    .user = &info.value.bins};
        mels_transform_source(workspace, NULL, source, &output, &result.value, &error.value);
    }
    mels_source_close(source);
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
    fputs(error.value.message, stderr);
    const int intact = is_intact(error.guard) && is_intact(config.guard) && is_intact(info.guard) &&
                       is_intact(option.guard) && is_intact(about.guard) && is_intact(result.guard);
    return intact ? (int)error.value.status : OVERRUN;
}

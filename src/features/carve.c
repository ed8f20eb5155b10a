/* The one routine that knows a workspace's layout. */
#include "base/bounds.h"
#include "features/workspace.h"

/* A megabyte holds 32 s of 80 bands, so most clips of a corpus never spill. */
enum { HELD_FLOATS = 1 << 18 };

mels_workspace *mels_workspace_carve(const mels_settings *settings, mels_arena *arena) {
    mels_workspace *workspace = mels_arena_take(arena, 1, sizeof *workspace);
    mels_pipeline *pipelines = mels_arena_take(arena, settings->channels, sizeof *pipelines);
    const mels_pipeline_scratch scratch = mels_pipeline_carve_scratch(settings, arena);
    for (int32_t i = 0; i < settings->channels; i++) {
        mels_pipeline stand_in;
        mels_pipeline_carve(pipelines ? &pipelines[i] : &stand_in, settings, &scratch, arena);
    }
    const int64_t tile = (int64_t)MELS_MOST_LANES * settings->intermediate * settings->channels;
    const int64_t held_floats = settings->finishing_passes ? mels_max(HELD_FLOATS, tile) : 0;
    float *decoded = mels_arena_floats(arena, MELS_DECODED_FLOATS), *held = mels_arena_floats(arena, held_floats);
    char *spooled = mels_arena_take(arena, settings->config.level == MELS_LEVEL_NONE ? 0 : MELS_SPOOL_BYTES, 1);
    if (workspace)
        *workspace = (mels_workspace){.arena = *arena,
                                      .pipelines = pipelines,
                                      .decoded = decoded,
                                      .held = held,
                                      .held_floats = held_floats,
                                      .spooled = spooled};
    return workspace;
}

uint64_t mels_workspace_measure(const mels_settings *settings) {
    mels_arena arena = {0};
    mels_workspace_carve(settings, &arena);
    return arena.used + MELS_ALIGNMENT;
}

#include "engine.h"

#include "cli/base/fail.h"

#include <stdlib.h>

/* Each lane has a workspace and so a stream of its own, and one device runs them side by side. Decoding sets the pace,
 * so small tiles will do. */
enum { LANE_DEVICE_BYTES = 32 << 20 };

typedef struct lane {
    mels_workspace *cpu;
    mels_cuda_workspace *gpu;
} lane;

struct cli_engine {
    const cli_recipe *recipe;
    const mels_cuda_library *cuda; /* NULL on the CPU */
    mels_cuda_spec spec;
    size_t lane_count;
    lane lanes[];
};

static mels_status size_lane(const cli_recipe *recipe, const mels_cuda_library **cuda, mels_cuda_spec *spec,
                             mels_cuda_memory *memory, mels_error *error) {
    *spec = MELS_INIT(mels_cuda_spec);
    *memory = MELS_INIT(mels_cuda_memory);
    spec->device = recipe->device;
    CLI_TRY(mels_device_load(cuda, error));
    CLI_TRY((*cuda)->check(&recipe->config, spec, memory, error));
    const size_t least = memory->least_device_bytes;
    spec->max_device_bytes = least > LANE_DEVICE_BYTES ? least : LANE_DEVICE_BYTES;
    return (*cuda)->check(&recipe->config, spec, memory, error);
}

mels_status mels_cli_engine_gpu_memory(const cli_recipe *recipe, mels_cuda_memory *memory, mels_error *error) {
    const mels_cuda_library *cuda = NULL;
    mels_cuda_spec spec;
    return size_lane(recipe, &cuda, &spec, memory, error);
}

mels_status mels_cli_engine_probe(const cli_recipe *recipe, mels_error *error) {
    cli_engine *engine = NULL;
    if (recipe->device != MELS_DEVICE_CPU)
        CLI_TRY(mels_cli_engine_open(recipe, 1, &engine, error));
    mels_cli_engine_close(engine);
    return MELS_OK;
}

static mels_status open_lanes(cli_engine *engine, mels_error *error) {
    const cli_recipe *recipe = engine->recipe;
    mels_cuda_memory memory;
    if (recipe->device != MELS_DEVICE_CPU)
        CLI_TRY(size_lane(recipe, &engine->cuda, &engine->spec, &memory, error));
    for (lane *each = engine->lanes; each < engine->lanes + engine->lane_count; each++)
        CLI_TRY(engine->cuda ? engine->cuda->workspace_create(&recipe->config, &engine->spec, &each->gpu, error)
                             : mels_workspace_create(recipe->plan, NULL, 0, &each->cpu, error));
    return MELS_OK;
}

mels_status mels_cli_engine_open(const cli_recipe *recipe, size_t lanes, cli_engine **engine, mels_error *error) {
    *engine = calloc(1, sizeof **engine + lanes * sizeof(lane));
    if (!*engine)
        return CLI_FAIL_MEMORY(error);
    (*engine)->recipe = recipe;
    (*engine)->lane_count = lanes;
    const mels_status status = open_lanes(*engine, error);
    if (status != MELS_OK) {
        mels_cli_engine_close(*engine);
        *engine = NULL;
    }
    return status;
}

void mels_cli_engine_close(cli_engine *engine) {
    for (size_t i = 0; engine && i < engine->lane_count; i++) {
        mels_workspace_destroy(engine->lanes[i].cpu);
        if (engine->lanes[i].gpu) /* every transform has already waited for its own work, and reported on it */
            engine->cuda->workspace_destroy(engine->lanes[i].gpu, NULL);
    }
    free(engine);
}

mels_status mels_cli_engine_run(cli_engine *engine, size_t index, const mels_clip *clip, mels_source *source,
                                const mels_output *output, mels_result *result, mels_error *error) {
    const lane *own = &engine->lanes[index];
    if (own->gpu)
        return mels_device_transform_source(own->gpu, clip, source, engine->recipe->request->temp_dir, output, result,
                                            error);
    return mels_transform_source(own->cpu, clip, source, output, result, error);
}

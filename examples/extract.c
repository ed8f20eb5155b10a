/* Prints the features of an audio file, one frame on each line. */
#include <melstream_request.h>
#include <stdio.h>

int main(int argc, char **argv) {
    mels_error error = MELS_INIT(mels_error);
    mels_config config = MELS_INIT(mels_config);
    mels_engine_spec spec = {.size = sizeof spec, .config = &config};
    mels_source_spec file = {.size = sizeof file, .path = argc > 1 ? argv[1] : "samples/speech.flac"};
    mels_request request = {.size = sizeof request, .source = &file};
    mels_outcome got = MELS_INIT(mels_outcome);
    mels_engine *engine = NULL;

    int failed = mels_config_preset(&config, "logmel", &error) || mels_engine_create(&spec, &engine, &error) ||
                 mels_engine_run(engine, &request, &got, 1, NULL, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    for (int64_t t = 0; t < got.frames; t++)
        for (int64_t b = 0; b < got.bins; b++)
            printf("%g%c", got.features[t * got.frame_stride + b * got.bin_stride], b + 1 < got.bins ? ' ' : '\n');
    mels_free(got.features);
    mels_engine_destroy(engine);
    return failed;
}

# The melstream command. It uses the public header only.
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# The parts that read what people and earlier runs wrote. They touch no file, so fuzzers link them by themselves.
add_library(mels_cli_parsers STATIC base/arguments.c base/fail.c base/json.c inputs/list.c inputs/names.c inputs/row.c base/text.c)
target_include_directories(mels_cli_parsers PUBLIC ..)
target_link_libraries(mels_cli_parsers PUBLIC melstream_static)

# All but main, so that tests can link it with calls that fail.
add_library(mels_cli STATIC
  commands/help.c commands/info.c commands/extract.c commands/stats.c commands/plot.c commands/axes.c commands/canvas.c
  run/recipe.c run/engine.c run/converter.c run/array.c
  corpus/corpus.c corpus/worker.c inputs/inputs.c inputs/walk.c inputs/sorter.c inputs/queue.c corpus/folder.c corpus/settings.c corpus/outputs.c corpus/ledger.c corpus/publish.c
  base/cores.c base/files.c run/jobs.c run/outfile.c run/progress.c base/stop.c base/terminal.c)
target_link_libraries(mels_cli PUBLIC mels_cli_parsers mels_device PkgConfig::PNG PkgConfig::XXHASH Threads::Threads m)

add_executable(melstream_cli main.c)
target_link_libraries(melstream_cli PRIVATE mels_cli)
set_target_properties(melstream_cli PROPERTIES OUTPUT_NAME melstream)

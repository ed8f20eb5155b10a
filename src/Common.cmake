# Settings and tables need no other library, so libmelstream and libmelstream_cuda both hold these sources.
set(common_sources
  base/arena.c base/error.c base/isa.c base/memory.c base/sized.c base/version.c
  os/library.c os/locale.c os/lock.c os/system.c os/tempfile.c
  config/agree.c config/options.c config/presets.c config/rates.c config/settings.c config/text.c
  clip/clip.c clip/samples.c clip/target.c clip/view.c
  tables/bank.c tables/cache.c tables/dct.c tables/filterbank.c tables/polyphase.c tables/tables.c
  tables/window.c)

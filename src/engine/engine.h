/* What the rest of the library needs of an engine, beyond its public functions. */
#ifndef MELS_ENGINE_ENGINE_H
#define MELS_ENGINE_ENGINE_H

#include "melstream_engine.h"

/* It gives the shapes on either device. NULL if the engine is. */
const mels_plan *mels_engine_plan(const mels_engine *engine);

#endif

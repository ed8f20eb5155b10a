/* A plan's engines, for the threads that call it. */
#include "native.h"

mels_engine *mels_py_borrow(mels_py_plan *plan) {
    if (plan->idle_count > 0)
        return plan->idle[--plan->idle_count];
    mels_error error = MELS_INIT(mels_error);
    mels_engine *engine = NULL;
    if (mels_engine_create(&plan->spec, &engine, &error) != MELS_OK)
        mels_py_raise(&error);
    return engine;
}

void mels_py_give_back(mels_py_plan *plan, mels_engine *engine) {
    if (plan->idle_count < MELS_PY_IDLE_ENGINES)
        plan->idle[plan->idle_count++] = engine;
    else
        mels_engine_destroy(engine);
}

/* A plan's engines, for the threads that call it. An engine enters or leaves a slot in one atomic step. So the pool
 * needs no GIL, and has no lock that the child of a fork could inherit taken. */
#include "native.h"

mels_engine *mels_py_take_idle(mels_py_plan *plan) {
    mels_engine *engine = NULL;
    for (int i = 0; i < MELS_PY_IDLE_ENGINES && !engine; i++)
        engine = atomic_exchange(&plan->idle[i], NULL);
    return engine;
}

mels_engine *mels_py_borrow(mels_py_plan *plan) {
    mels_error error = MELS_INIT(mels_error);
    mels_engine *engine = mels_py_take_idle(plan);
    if (!engine && mels_engine_create(&plan->spec, &engine, &error) != MELS_OK)
        mels_py_raise(&error);
    return engine;
}

void mels_py_give_back(mels_py_plan *plan, mels_engine *engine) {
    for (int i = 0; i < MELS_PY_IDLE_ENGINES; i++) {
        mels_engine *empty = NULL;
        if (atomic_compare_exchange_strong(&plan->idle[i], &empty, engine))
            return;
    }
    mels_engine_destroy(engine);
}

/* Reading and validating a caller's request. */
#ifndef MELS_REQUEST_CHECK_H
#define MELS_REQUEST_CHECK_H

#include "config/settings.h"
#include "melstream_request.h"

/* Copies a request and its source, and fills in their defaults. Samples are described as a source of raw PCM.
 * `settings` is the engine's, or NULL. */
mels_status mels_request_read(const mels_request *theirs, const mels_settings *settings, mels_request *request,
                              mels_source_spec *spec, mels_error *error);

#endif

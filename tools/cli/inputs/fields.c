#include "fields.h"

#include "cli/base/fail.h"

#include <assert.h>

void mels_cli_fields_open(cli_fields *fields, const char *temp_dir) {
    fields->temp_dir = temp_dir;
    fields->file =
        (cli_appender){.fd = -1, .name = CLI_SCRATCH_NAME, .buffer = fields->buffer, .capacity = sizeof fields->buffer};
}

void mels_cli_fields_close(cli_fields *fields) {
    mels_cli_discard_fd(&fields->file.fd);
}

mels_status mels_cli_fields_keep(cli_fields *fields, mels_json_span object, cli_fields_place *place,
                                 mels_error *error) {
    assert(object.length < CLI_FIELDS_BYTES);
    *place = (cli_fields_place){mels_cli_position(&fields->file), (int64_t)object.length};
    if (object.length && fields->file.fd < 0)
        CLI_TRY(mels_cli_open_scratch(fields->temp_dir, &fields->file.fd, error));
    return mels_cli_put(&fields->file, object.start, object.length, error);
}

mels_status mels_cli_fields_fetch(cli_fields *fields, cli_fields_place place, mels_text *text, mels_error *error) {
    assert(text->length + (size_t)place.bytes < text->capacity);
    CLI_TRY(mels_cli_flush(&fields->file, error));
    CLI_TRY(mels_cli_read_at(fields->file.fd, place.offset, text->data + text->length, (size_t)place.bytes,
                             CLI_SCRATCH_NAME, error));
    text->length += (size_t)place.bytes;
    return MELS_OK;
}

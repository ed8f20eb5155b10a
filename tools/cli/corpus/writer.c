#include "writer.h"

#include "cli/base/fail.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static mels_status write_array(cli_job_tools *tools, const cli_array_form *form, int64_t offset, cli_row *row,
                               mels_error *error) {
    char name[CLI_PATH_BYTES];
    cli_outcome outcome;
    mels_cli_format(name, sizeof name, "%s/%s", tools->folder->path, row->output);
    const cli_sink sink = mels_cli_array_begin(&tools->array, form, tools->fd, offset, name);
    const cli_audio audio = mels_cli_audio_at(row->source, row->segment);
    CLI_TRY(mels_cli_extract_audio(&tools->extractor, &audio, &sink, &outcome, error));
    CLI_TRY(mels_cli_array_end(&tools->array, &outcome, error));
    row->frames = outcome.frames;
    row->real_frames = outcome.real_frames;
    row->chunks = outcome.chunks;
    row->seconds = outcome.seconds;
    row->damaged = (outcome.warnings & MELS_WARN_DAMAGED) != 0;
    row->bytes = mels_cli_array_bytes(&tools->array);
    row->checksum = mels_cli_array_checksum(&tools->array);
    mels_cli_format(row->note, sizeof row->note, "%s", outcome.warning);
    return MELS_OK;
}

/* ---- .npy ---- */

static mels_status write_npy(cli_job_tools *tools, cli_row *row, mels_error *error) {
    return write_array(tools, &mels_cli_npy_form, 0, row, error);
}

/* The size of the whole file, by its header; or 0. A double, since the header may claim anything. */
static double promised_bytes(const char *header) {
    const char *type = strstr(header, "'descr': '<"), *axis = strstr(header, "'shape': (");
    if (!type || !axis)
        return 0;
    double bytes = type[strlen("'descr': '<f")] - '0';
    for (axis = strchr(axis, '('); axis && *axis != ')'; axis = strpbrk(axis + 1, ",)"))
        bytes *= strtod(axis + 1, NULL);
    return CLI_NPY_HEADER_BYTES + bytes;
}

static int recognise_npy(int fd, int64_t size, const cli_row *row) {
    static const char magic[] = "\x93NUMPY", zeros[sizeof magic] = "";
    enum { MAGIC_BYTES = sizeof magic - 1, PREAMBLE_BYTES = 10 };
    char header[CLI_NPY_HEADER_BYTES + 2] = "";
    if (size == row->bytes)
        return 1;
    if (pread(fd, header, CLI_NPY_HEADER_BYTES, 0) < 0)
        return 0;
    if (memcmp(header, zeros, MAGIC_BYTES) == 0) /* what a crash leaves */
        return 1;
    return memcmp(header, magic, size < MAGIC_BYTES ? (size_t)size : MAGIC_BYTES) == 0 &&
           (size < CLI_NPY_HEADER_BYTES || promised_bytes(header + PREAMBLE_BYTES) == (double)row->bytes);
}

const cli_writer mels_cli_npy_writer = {".npy", CLI_NPY_HEADER_BYTES, write_npy, recognise_npy};

/* ---- Kaldi's archive ---- */

static mels_status write_matrix(cli_job_tools *tools, cli_row *row, mels_error *error) {
    const cli_folder *folder = tools->folder;
    if (tools->fd < 0) {
        mels_cli_format(tools->file, sizeof tools->file, "part-%s-%zu.ark", folder->run, tools->index);
        CLI_TRY(mels_cli_folder_create(folder, tools->file, &tools->fd, error));
    }
    mels_cli_format(row->output, sizeof row->output, "%s/%s", folder->work, tools->file);
    row->offset = tools->part_bytes;
    const mels_status status = write_array(tools, &mels_cli_kaldi_form, row->offset, row, error);
    if (status == MELS_OK)
        tools->part_bytes += row->bytes;
    else if (ftruncate(tools->fd, tools->part_bytes) != 0 && !mels_cli_disk_full(error))
        return CLI_FAIL_OS(error, errno, "cannot write %s/%s", folder->path, row->output);
    return status;
}

const cli_writer mels_cli_ark_writer = {NULL, CLI_ARK_HEADER_BYTES, write_matrix, NULL};

const cli_writer *mels_cli_writer_of(const cli_row *record) {
    assert(!record->failed);
    return record->offset >= 0 ? &mels_cli_ark_writer : record->is_tar ? &mels_cli_tar_writer : &mels_cli_npy_writer;
}

/* The stores that keep one array for each input: .npy files, and Kaldi's archive. */
#include "cli/base/fail.h"
#include "own_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static mels_status write_array(cli_job_tools *tools, const cli_array_form *form, cli_record *record,
                               mels_error *error) {
    char name[MELS_PATH_BYTES];
    cli_outcome outcome;
    cli_result *result = &record->result;
    mels_format(name, sizeof name, "%s/%s", tools->ledger->folder->path, record->output);
    const cli_sink sink = mels_cli_array_begin(&tools->array, form, tools->fd, record->stored.offset, name);
    const cli_audio audio = mels_cli_audio_at(record->source, record->part);
    CLI_TRY(mels_cli_extract_audio(&tools->extractor, &audio, &sink, &outcome, error));
    CLI_TRY(mels_cli_array_end(&tools->array, &outcome, error));
    result->frames = outcome.frames;
    result->real_frames = outcome.real_frames;
    result->chunks = outcome.chunks;
    result->seconds = outcome.seconds;
    result->damaged = (outcome.warnings & MELS_WARN_DAMAGED) != 0;
    mels_copy(result->note, sizeof result->note, outcome.warning);
    record->stored.bytes = mels_cli_array_bytes(&tools->array);
    record->stored.checksum = mels_cli_array_checksum(&tools->array);
    return MELS_OK;
}

static cli_output output_of(const cli_record *record, size_t header_bytes) {
    return (cli_output){.name = record->output,
                        .offset = record->stored.offset,
                        .bytes = record->stored.bytes,
                        .checksum = record->stored.checksum,
                        .header_bytes = header_bytes,
                        .as_of = record->as_of};
}

/* ---- .npy ---- */

static mels_status fill_npy(cli_job_tools *tools, cli_record *record, mels_error *error) {
    return write_array(tools, &mels_cli_npy_form, record, error);
}

static mels_status write_npy(cli_job_tools *tools, cli_record *record, mels_error *error) {
    return mels_cli_write_own_file(tools, record, mels_cli_npy_store.extension, fill_npy, error);
}

static mels_status commit_npy(cli_job_tools *tools, cli_record *record, mels_error *error) {
    int is_there = 0;
    CLI_TRY(mels_cli_journal_own_file(tools, record, &is_there, error));
    return is_there ? MELS_OK : mels_cli_place(&tools->placer, tools->file, record->output, error);
}

static mels_status remove_npy(cli_placer *placer, const cli_record *record, mels_error *error) {
    return mels_cli_remove_output(placer, record->output, error);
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

static int recognise_npy(int fd, int64_t size, int64_t bytes) {
    static const char magic[] = "\x93NUMPY", zeros[sizeof magic] = "";
    enum { MAGIC_BYTES = sizeof magic - 1, PREAMBLE_BYTES = 10 };
    char header[CLI_NPY_HEADER_BYTES + 2] = "";
    if (size == bytes)
        return 1;
    if (pread(fd, header, CLI_NPY_HEADER_BYTES, 0) < 0)
        return 0;
    if (memcmp(header, zeros, MAGIC_BYTES) == 0) /* what a crash leaves */
        return 1;
    return memcmp(header, magic, size < MAGIC_BYTES ? (size_t)size : MAGIC_BYTES) == 0 &&
           (size < CLI_NPY_HEADER_BYTES || promised_bytes(header + PREAMBLE_BYTES) == (double)bytes);
}

static mels_status check_npy(const cli_folder *folder, const cli_record *record, cli_scrutiny scrutiny,
                             cli_output_state *state, mels_error *error) {
    cli_output output = output_of(record, CLI_NPY_HEADER_BYTES);
    output.recognises = recognise_npy;
    return mels_cli_check_output(folder, &output, scrutiny, state, error);
}

const cli_store mels_cli_npy_store = {CLI_NPY, ".npy", write_npy, commit_npy, remove_npy, check_npy, NULL};

/* ---- Kaldi's archive ---- */

static mels_status write_matrix(cli_job_tools *tools, cli_record *record, mels_error *error) {
    const cli_folder *folder = tools->ledger->folder;
    if (tools->fd < 0) {
        mels_format(tools->file, sizeof tools->file, "part-%s-%zu.ark", folder->run, tools->index);
        CLI_TRY(mels_cli_folder_create(folder, tools->file, &tools->fd, error));
    }
    mels_format(record->output, sizeof record->output, "%s/%s", folder->work, tools->file);
    record->stored.offset = tools->part_bytes;
    const mels_status status = write_array(tools, &mels_cli_kaldi_form, record, error);
    if (status == MELS_OK)
        tools->part_bytes += record->stored.bytes;
    else if (ftruncate(tools->fd, tools->part_bytes) != 0 && !mels_cli_disk_full(error))
        return CLI_FAIL_OS(error, errno, "cannot write %s/%s", folder->path, record->output);
    return status;
}

/* A matrix takes its place, or leaves the archive, when that is put together at the end of the run. */

static mels_status commit_matrix(cli_job_tools *tools, cli_record *record, mels_error *error) {
    return mels_cli_ledger_journal(tools->ledger, record, error);
}

static mels_status remove_matrix(cli_placer *placer, const cli_record *record, mels_error *error) {
    (void)placer, (void)record, (void)error;
    return MELS_OK;
}

cli_output mels_cli_matrix_of(const cli_record *record) {
    cli_output output = output_of(record, CLI_ARK_HEADER_BYTES);
    output.is_in_archive = 1;
    return output;
}

static mels_status check_matrix(const cli_folder *folder, const cli_record *record, cli_scrutiny scrutiny,
                                cli_output_state *state, mels_error *error) {
    const cli_output matrix = mels_cli_matrix_of(record);
    return mels_cli_check_output(folder, &matrix, scrutiny, state, error);
}

const cli_store mels_cli_ark_store = {CLI_ARK, "", write_matrix, commit_matrix, remove_matrix, check_matrix, NULL};

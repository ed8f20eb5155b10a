/* The store for a tar shard: a tar in WebDataset's convention, with a .npy in place of each audio member. */
#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "own_file.h"
#include "tar_format.h"
#include "tar_index.h"

#include <errno.h>
#include <unistd.h>

typedef struct sample {
    int64_t start; /* in the output */
    int is_bad;
    int64_t clips;
    cli_outcome sum;
    int64_t main_real_frames;
    char main[MELS_PATH_BYTES]; /* the array that stands for the sample */
} sample;

typedef struct shard {
    cli_job_tools *tools;
    cli_record *record;
    cli_member_room *room;
    cli_appender out;
    cli_tar_index index;
    sample sample;
    char path[MELS_PATH_BYTES], buffer[64 << 10];
} shard;

/* ---- Samples ---- */

/* Counts the sample that has ended, if it is good, and starts the next. */
static mels_status turn_sample(shard *self, mels_error *error) {
    sample *now = &self->sample;
    cli_result *result = &self->record->result;
    if (!now->is_bad && now->clips) {
        result->clips += now->clips;
        result->frames += now->sum.frames;
        result->real_frames += now->sum.real_frames;
        result->seconds += now->sum.seconds;
        result->damaged |= (now->sum.warnings & MELS_WARN_DAMAGED) != 0;
        CLI_TRY(mels_cli_tar_index_add(&self->index, now->start, now->main, now->main_real_frames, error));
    }
    memset(now, 0, offsetof(sample, main));
    now->start = mels_cli_position(&self->out);
    return MELS_OK;
}

static mels_status leave_sample_out(shard *self, const char *why, mels_error *error) {
    cli_result *result = &self->record->result;
    mels_cli_say("%s; its sample is left out", why);
    if (!result->left_out++)
        mels_format(result->note, sizeof result->note, "samples were left out; the first: %s", why);
    self->sample.is_bad = 1;
    CLI_TRY(mels_cli_flush(&self->out, error));
    self->out.flushed = self->sample.start;
    return ftruncate(self->out.fd, self->sample.start) == 0 ? MELS_OK
                                                            : CLI_FAIL_OS(error, errno, "cannot write %s", self->path);
}

static void add_to_sample(shard *self, const mels_member *array, const cli_outcome *outcome) {
    sample *now = &self->sample;
    cli_result *result = &self->record->result;
    now->clips++;
    now->sum.frames += outcome->frames;
    now->sum.real_frames += outcome->real_frames;
    now->sum.seconds += outcome->seconds;
    now->sum.warnings |= outcome->warnings;
    if (array->is_main) {
        mels_copy(now->main, sizeof now->main, array->name);
        now->main_real_frames = outcome->real_frames;
    }
    if (*outcome->warning && !*result->note)
        mels_format(result->note, sizeof result->note, "%.400s: %s", array->name, outcome->warning);
}

/* ---- Members ---- */

static mels_status put_features(shard *self, const mels_member *member, mels_error *error) {
    cli_job_tools *tools = self->tools;
    char name[MELS_PATH_BYTES];
    cli_outcome outcome;
    cli_audio audio;
    mels_member array = *member;
    array.name = name;
    mels_format(name, sizeof name, "%.*s.npy", (int)(strrchr(member->name, '.') - member->name), member->name);
    CLI_TRY(mels_cli_member_audio(self->room, member, &audio, error));
    const int64_t start = mels_cli_position(&self->out) + mels_cli_tar_header_bytes(name);
    const cli_sink sink = mels_cli_array_begin(&tools->array, &mels_cli_npy_form, tools->fd, start, self->path);
    const mels_status status = mels_cli_extract_audio(&tools->extractor, &audio, &sink, &outcome, error);
    if (status != MELS_OK) {
        const mels_error cause = *error;
        return mels_cli_ends_the_run(status, error) ? status : leave_sample_out(self, cause.message, error);
    }
    CLI_TRY(mels_cli_array_end(&tools->array, &outcome, error));
    array.bytes = mels_cli_array_bytes(&tools->array);
    CLI_TRY(mels_cli_tar_put_header(&self->out, &array, error));
    CLI_TRY(mels_cli_flush(&self->out, error));
    self->out.flushed += array.bytes;
    add_to_sample(self, &array, &outcome);
    return MELS_OK;
}

static mels_status take_member(void *user, const mels_member *member, mels_error *error) {
    shard *self = user;
    if (member->starts_sample)
        CLI_TRY(turn_sample(self, error));
    if (*member->key && self->sample.is_bad)
        return MELS_OK;
    if (member->problem)
        return leave_sample_out(self, member->problem, error);
    if (member->kind == MELS_MEMBER_AUDIO) {
        CLI_TRY(put_features(self, member, error));
    } else {
        CLI_TRY(mels_cli_tar_put_header(&self->out, member, error));
        CLI_TRY(mels_cli_member_copy(self->room, member, &self->out, error));
    }
    return mels_cli_tar_pad(&self->out, error);
}

static void warn(void *user, const char *message) {
    cli_record *record = ((shard *)user)->record;
    mels_cli_result_warn(&record->result, record->source, message);
}

static mels_status put_members(shard *self, mels_error *error) {
    cli_record *record = self->record;
    const mels_shard_spec spec = {sizeof spec, record->source, 1, self, take_member, warn, mels_cli_is_stopping};
    CLI_TRY(mels_cli_tar_index_begin(&self->index, self->tools, error));
    CLI_TRY(mels_cli_member_room_open(record->source, self->tools->ledger->fields->temp_dir, &self->room, error));
    CLI_TRY(mels_shard_visit(&spec, error));
    CLI_TRY(turn_sample(self, error));
    if (!record->result.clips && !record->result.left_out)
        mels_copy(record->result.note, sizeof record->result.note, "no member is named as audio, such as KEY.flac");
    CLI_TRY(mels_cli_tar_end(&self->out, error));
    record->stored.bytes = mels_cli_position(&self->out);
    const cli_output written = {.name = self->path, .bytes = record->stored.bytes};
    CLI_TRY(mels_cli_checksum(self->out.fd, &written, &record->stored.checksum, error));
    return mels_cli_tar_index_end(&self->index, record, error);
}

/* ---- The store ---- */

static mels_status fill_shard(cli_job_tools *tools, cli_record *record, mels_error *error) {
    shard self = {.tools = tools, .record = record};
    mels_format(self.path, sizeof self.path, "%s/%s", tools->ledger->folder->path, record->output);
    self.out =
        (cli_appender){.fd = tools->fd, .name = self.path, .buffer = self.buffer, .capacity = sizeof self.buffer};
    const mels_status status = put_members(&self, error);
    mels_cli_member_room_close(self.room);
    mels_cli_discard_fd(&self.index.out.fd);
    return status;
}

static mels_status write_shard(cli_job_tools *tools, cli_record *record, mels_error *error) {
    return mels_cli_write_own_file(tools, record, mels_cli_tar_store.extension, fill_shard, error);
}

/* The index comes before its shard and goes after it, so a shard is never beside the index of another. */

static mels_status commit_shard(cli_job_tools *tools, cli_record *record, mels_error *error) {
    int is_there = 0;
    CLI_TRY(mels_cli_tar_index_make_way(tools, record, error));
    CLI_TRY(mels_cli_journal_own_file(tools, record, &is_there, error));
    CLI_TRY(mels_cli_tar_index_place(tools, record, error));
    return is_there ? MELS_OK : mels_cli_place(&tools->placer, tools->file, record->output, error);
}

static mels_status remove_shard(cli_placer *placer, const cli_record *record, mels_error *error) {
    CLI_TRY(mels_cli_remove_output(placer, record->output, error));
    return mels_cli_tar_index_remove(placer, record, error);
}

/* A kill between the two leaves an index without its shard. */
static mels_status sweep_shard(cli_placer *placer, const cli_record *record, mels_error *error) {
    return mels_cli_folder_holds(placer->folder, record->output) ? MELS_OK
                                                                 : mels_cli_tar_index_remove(placer, record, error);
}

static mels_status check_shard(const cli_folder *folder, const cli_record *record, cli_scrutiny scrutiny,
                               cli_output_state *state, mels_error *error) {
    const cli_output output = {.name = record->output,
                               .bytes = record->stored.bytes,
                               .checksum = record->stored.checksum,
                               .as_of = record->as_of,
                               .recognises = mels_cli_tar_recognise};
    cli_output_state of_index = CLI_OUTPUT_WHOLE;
    CLI_TRY(mels_cli_check_output(folder, &output, scrutiny, state, error));
    if (*state == CLI_OUTPUT_WHOLE && scrutiny == CLI_VERIFY && record->stored.index_bytes)
        CLI_TRY(mels_cli_tar_index_check(folder, record, &of_index, error));
    *state = of_index == CLI_OUTPUT_WHOLE ? *state : CLI_OUTPUT_DAMAGED;
    return MELS_OK;
}

const cli_store mels_cli_tar_store = {CLI_NPY,      ".tar",      write_shard, commit_shard,
                                      remove_shard, check_shard, sweep_shard};

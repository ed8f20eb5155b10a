/* A tar shard in WebDataset's convention, with a .npy in place of each audio member. The headers are written here,
 * since an array's size is known only once it has been written, and a bad sample must be taken back. */
#include "writer.h"

#include "checksum.h"
#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "cli/inputs/tar.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 512, NAME_BYTES = 100, MAGIC_AT = 257, BUFFER_BYTES = 64 << 10, MOST_NAMES_CHECKED = 256 };

typedef struct sample {
    char key[CLI_PATH_BYTES];
    int64_t start; /* in the output */
    int is_bad;
    cli_outcome sum;
    int64_t clips;
    uint64_t names[MOST_NAMES_CHECKED]; /* their hashes */
    size_t name_count;
} sample;

typedef struct shard {
    cli_job_tools *tools;
    cli_row *row;
    cli_tar *tar;
    cli_appender out;
    sample sample;
    char path[CLI_PATH_BYTES], buffer[BUFFER_BYTES];
} shard;

/* ---- GNU's format ---- */

static int64_t in_blocks(int64_t bytes) {
    return (bytes + BLOCK - 1) / BLOCK * BLOCK;
}

/* In eleven octal digits or, from 8 GiB on, in binary. */
static void fill_number(unsigned char field[12], int64_t value) {
    if (mels_cli_format((char *)field, 12, "%011llo", (unsigned long long)value))
        return;
    for (int i = 11; i > 0; i--, value >>= 8)
        field[i] = (unsigned char)value;
    field[0] = 0x80;
}

static void fill_header(unsigned char header[BLOCK], const char *name, char type, int64_t bytes, int64_t mtime) {
    unsigned sum = 0;
    memset(header, 0, BLOCK);
    memcpy(header, name, strnlen(name, NAME_BYTES));
    mels_cli_format((char *)header + 100, 24, "%07o%c%07o%c%07o", type == '5' ? 0755 : 0644, 0, 0, 0, 0);
    fill_number(header + 124, bytes);
    fill_number(header + 136, mtime > 0 ? mtime : 0);
    memset(header + 148, ' ', 8);
    header[156] = (unsigned char)type;
    memcpy(header + MAGIC_AT, "ustar  ", 8);
    for (int i = 0; i < BLOCK; i++)
        sum += header[i];
    mels_cli_format((char *)header + 148, 7, "%06o", sum);
}

static int64_t header_bytes(const char *name) {
    const int64_t length = (int64_t)strlen(name);
    return length > NAME_BYTES ? BLOCK + in_blocks(length + 1) + BLOCK : BLOCK;
}

static mels_status pad(cli_appender *out, mels_error *error) {
    static const char zeros[BLOCK];
    return mels_cli_put(out, zeros, (size_t)(in_blocks(mels_cli_position(out)) - mels_cli_position(out)), error);
}

static mels_status put_header(cli_appender *out, const cli_member *member, mels_error *error) {
    unsigned char header[BLOCK];
    const size_t length = strlen(member->name);
    if (length > NAME_BYTES) {
        fill_header(header, "././@LongLink", 'L', (int64_t)length + 1, 0);
        CLI_TRY(mels_cli_put(out, header, BLOCK, error));
        CLI_TRY(mels_cli_put(out, member->name, length + 1, error));
        CLI_TRY(pad(out, error));
    }
    fill_header(header, member->name, member->kind == CLI_MEMBER_FOLDER ? '5' : '0', member->bytes, member->mtime);
    return mels_cli_put(out, header, BLOCK, error);
}

/* ---- Samples ---- */

/* Members belong together if their names agree up to the first dot of the last part. */
static size_t key_length(const char *name) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return (size_t)(last - name) + strcspn(last, ".");
}

static void begin_sample(shard *self, const char *name) {
    sample *now = &self->sample;
    cli_row *row = self->row;
    if (!now->is_bad) {
        row->clips += now->clips;
        row->frames += now->sum.frames;
        row->real_frames += now->sum.real_frames;
        row->seconds += now->sum.seconds;
        row->damaged |= (now->sum.warnings & MELS_WARN_DAMAGED) != 0;
    }
    mels_cli_format(now->key, sizeof now->key, "%.*s", (int)key_length(name), name);
    now->start = mels_cli_position(&self->out);
    now->sum = (cli_outcome){0};
    now->is_bad = 0;
    now->clips = 0;
    now->name_count = 0;
}

static mels_status leave_sample_out(shard *self, const char *why, mels_error *error) {
    mels_cli_say("%s; its sample is left out", why);
    if (!self->row->left_out++)
        mels_cli_format(self->row->note, sizeof self->row->note, "samples were left out; the first: %s", why);
    self->sample.is_bad = 1;
    CLI_TRY(mels_cli_flush(&self->out, error));
    self->out.flushed = self->sample.start;
    return ftruncate(self->out.fd, self->sample.start) == 0 ? MELS_OK
                                                            : CLI_FAIL_OS(error, errno, "cannot write %s", self->path);
}

static int repeats_name(sample *now, const char *name) {
    const uint64_t hash = XXH64(name, strlen(name), 0);
    for (size_t i = 0; i < now->name_count; i++)
        if (now->names[i] == hash)
            return 1;
    if (now->name_count < MOST_NAMES_CHECKED)
        now->names[now->name_count++] = hash;
    return 0;
}

/* ---- Members ---- */

static mels_status put_features(shard *self, cli_member *member, mels_error *error) {
    cli_job_tools *tools = self->tools;
    cli_outcome outcome, *sum = &self->sample.sum;
    cli_audio audio;
    CLI_TRY(mels_cli_tar_audio(self->tar, &audio, error));
    const int64_t start = mels_cli_position(&self->out) + header_bytes(member->name);
    const cli_sink sink = mels_cli_array_begin(&tools->array, &mels_cli_npy_form, tools->fd, start, self->path);
    const mels_status status = mels_cli_extract_audio(&tools->extractor, &audio, &sink, &outcome, error);
    if (status != MELS_OK) {
        const mels_error cause = *error;
        return mels_cli_ends_the_run(status, error) ? status : leave_sample_out(self, cause.message, error);
    }
    CLI_TRY(mels_cli_array_end(&tools->array, &outcome, error));
    member->bytes = mels_cli_array_bytes(&tools->array);
    CLI_TRY(put_header(&self->out, member, error));
    CLI_TRY(mels_cli_flush(&self->out, error));
    self->out.flushed += member->bytes;

    self->sample.clips++;
    sum->frames += outcome.frames;
    sum->real_frames += outcome.real_frames;
    sum->seconds += outcome.seconds;
    sum->warnings |= outcome.warnings;
    if (*outcome.warning && !*self->row->note)
        mels_cli_format(self->row->note, sizeof self->row->note, "%.400s: %s", member->name, outcome.warning);
    return MELS_OK;
}

static mels_status put_member(shard *self, cli_member member, mels_error *error) {
    char name[CLI_PATH_BYTES], why[MELS_MESSAGE_BYTES];
    const char *original = member.name;
    if (member.kind == CLI_MEMBER_AUDIO) {
        mels_cli_format(name, sizeof name, "%.*s.npy", (int)(strrchr(original, '.') - original), original);
        member.name = name;
    }
    const int is_link = member.kind == CLI_MEMBER_LINK;
    if (is_link || repeats_name(&self->sample, member.name)) {
        mels_cli_format(why, sizeof why, "%.400s, member %.400s: %s", self->row->source, original,
                        is_link ? "it is a link or a special file"
                                : "its output would have the name of another member");
        return leave_sample_out(self, why, error);
    }
    if (member.kind == CLI_MEMBER_AUDIO) {
        CLI_TRY(put_features(self, &member, error));
    } else {
        CLI_TRY(put_header(&self->out, &member, error));
        CLI_TRY(mels_cli_tar_copy(self->tar, &self->out, error));
    }
    return pad(&self->out, error);
}

static mels_status put_members(shard *self, mels_error *error) {
    static const char end[2 * BLOCK];
    for (;;) {
        cli_member member;
        CLI_TRY(mels_cli_tar_next(self->tar, &member, error));
        if (!member.name)
            break;
        const size_t length = key_length(member.name);
        if (strlen(self->sample.key) != length || memcmp(self->sample.key, member.name, length) != 0)
            begin_sample(self, member.name);
        if (!self->sample.is_bad)
            CLI_TRY(put_member(self, member, error));
    }
    begin_sample(self, "");
    if (!self->row->clips && !self->row->left_out)
        mels_cli_format(self->row->note, sizeof self->row->note, "no member is named as audio, such as KEY.flac");
    CLI_TRY(mels_cli_put(&self->out, end, sizeof end, error));
    CLI_TRY(mels_cli_flush(&self->out, error));
    self->row->bytes = mels_cli_position(&self->out);
    return mels_cli_checksum(self->out.fd, self->row, 0, NULL, &self->row->checksum, error);
}

static mels_status write_shard(cli_job_tools *tools, cli_row *row, mels_error *error) {
    shard self = {.tools = tools, .row = row};
    mels_cli_format(self.path, sizeof self.path, "%s/%s", tools->folder->path, row->output);
    self.out =
        (cli_appender){.fd = tools->fd, .name = self.path, .buffer = self.buffer, .capacity = sizeof self.buffer};
    mels_status status = mels_cli_tar_open(row->source, tools->extractor.recipe->request->temp_dir, &self.tar, error);
    if (status == MELS_OK)
        status = put_members(&self, error);
    mels_cli_tar_close(self.tar);
    return status;
}

/* It starts as ours do, or with the zeros that a crash leaves, and if it is short it lacks the zeros that end a tar. */
static int recognise_tar(int fd, int64_t size, const cli_row *row) {
    static const char zeros[2 * BLOCK];
    char head[BLOCK] = "", tail[2 * BLOCK] = "x";
    if (pread(fd, head, sizeof head, 0) < 0 ||
        (size >= (int64_t)sizeof tail && pread(fd, tail, sizeof tail, size - (int64_t)sizeof tail) < 0))
        return 0;
    return memcmp(head, zeros, sizeof head) == 0 ||
           (memcmp(head + MAGIC_AT, "ustar  ", 8) == 0 && !head[MAGIC_AT + 8] &&
            (size == row->bytes || memcmp(tail, zeros, sizeof tail) != 0));
}

const cli_writer mels_cli_tar_writer = {".tar", 0, write_shard, recognise_tar};

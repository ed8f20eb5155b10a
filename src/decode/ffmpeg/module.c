/* The only file that includes FFmpeg's headers. It builds against FFmpeg 5.1 and later. */
#include "decode/ffmpeg/module.h"

#include "base/error.h"

#include <errno.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/intreadwrite.h>

enum {
    BUFFER_BYTES = 16384,
    INDEX_BYTES = 65536, /* of the seek points that a demuxer notes as it reads */
    MOST_PRIMERS = 32,
    PRIMED_FRAMES = 4,      /* more than a skip decodes before it renews the codec */
    LARGEST_PRIMER = 16384, /* bytes; no lossy codec has larger packets */
    TRIM_BYTES = 10,        /* of AV_PKT_DATA_SKIP_SAMPLES */
    AAC_LC = 1,             /* the profile, whose name differs between versions of FFmpeg */
    UNHEARD = 128           /* added to a message's level, this puts it below any that is printed */
};

struct mels_av {
    mels_av_input input;
    int64_t at;
    AVIOContext *io;
    AVClass format_class;
    AVFormatContext *format;
    int streams[MELS_MOST_TRACKS]; /* of the audio tracks */
    AVStream *stream;
    AVCodecParameters *parameters; /* of that stream, with the latest set-up that a packet has brought */
    AVCodecContext *codec;
    int64_t frames;                  /* decoded so far */
    AVPacket *primers[MOST_PRIMERS]; /* the track's first packets, up to the first renewal */
    int primer_count;
    bool has_passed_primers; /* the codec has had other packets too */
    bool is_renewed;         /* the codec has had no packet yet */
    AVPacket *packet;
    AVPacket *part;
    AVFrame *frame;
    int code;
    char why[AV_ERROR_MAX_STRING_SIZE];
};

static void silence(void) {
    av_log_set_level(AV_LOG_QUIET);
}

/* The libraries also say ENOMEM of an absurd size in a header, without having asked the system for it. */
static mels_status outcome(mels_av *av, int code) {
    if (code >= 0)
        return MELS_OK;
    av->code = code;
    return code == AVERROR(ENOMEM) && errno == ENOMEM ? MELS_ERR_MEMORY : MELS_ERR_DAMAGED;
}

static const char *why(mels_av *av) {
    return av_make_error_string(av->why, sizeof av->why, av->code);
}

static bool is_live(const mels_av *av) {
    return av->input.bytes < 0;
}

static int give_bytes(void *user, uint8_t *buffer, int capacity) {
    mels_av *av = user;
    if (av->at >= av->input.bytes)
        return AVERROR_EOF;
    const size_t bytes =
        av->input.read(av->input.user, av->at, buffer, (size_t)FFMIN(capacity, av->input.bytes - av->at));
    av->at += (int64_t)bytes;
    return bytes ? (int)bytes : AVERROR_EXIT;
}

static int give_live_bytes(void *user, uint8_t *buffer, int capacity) {
    mels_av *av = user;
    const size_t bytes = av->input.read(av->input.user, av->at, buffer, (size_t)capacity);
    av->at += (int64_t)bytes;
    return bytes ? (int)bytes : AVERROR_EOF;
}

static int64_t seek_bytes(void *user, int64_t offset, int whence) {
    mels_av *av = user;
    if (whence & AVSEEK_SIZE)
        return is_live(av) ? AVERROR(ENOSYS) : av->input.bytes;
    if (is_live(av) && (offset > av->at || !av->input.still_has(av->input.user, offset)))
        return AVERROR(ESPIPE);
    return (whence & ~AVSEEK_FORCE) == SEEK_SET && offset >= 0 ? (av->at = offset) : AVERROR(EINVAL);
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options) {
    (void)format, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

/* The log is the process's, but a class can name a field that is added to the levels of its object's messages. A
 * demuxer's class names none, so ours is a copy that names a field which only muxers use. */
static void quieten_demuxer(mels_av *av) {
    av->format_class = *av->format->av_class;
    av->format_class.log_level_offset_offset = offsetof(AVFormatContext, audio_preload);
    av->format->av_class = &av->format_class;
    av->format->audio_preload = UNHEARD;
}

static bool is_audio(const AVStream *stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
}

/* Opus may state the rate of its recording, and the demuxer would count its padding at that and not at 48 kHz. */
static bool lacks_true_rate(const AVCodecParameters *codec) {
    return codec->codec_id == AV_CODEC_ID_OPUS ? codec->sample_rate != 48000 : !codec->sample_rate;
}

/* Without a header, only packets show the tracks and their signals. */
static bool needs_probing(const AVFormatContext *format) {
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (is_audio(format->streams[i]) && lacks_true_rate(format->streams[i]->codecpar))
            return true;
    return format->ctx_flags & AVFMTCTX_NOHEADER;
}

/* Probing would read seconds ahead, in search of times and of a film's frame rate. For Matroska it is enough that it
 * opens the codecs, and for a bare stream that it decodes one frame. */
static void limit_probing(AVFormatContext *format) {
    format->max_ts_probe = 0;
    if (strncmp(format->iformat->name, "matroska", strlen("matroska")) == 0)
        format->probesize = 0;
}

/* The packets that are read for this are kept for later. */
static int probe_streams(AVFormatContext *format) {
    const unsigned count = format->nb_streams;
    AVDictionary **options = av_calloc(count + 1, sizeof(AVDictionary *));
    if (!options)
        return AVERROR(ENOMEM);
    for (unsigned i = 0; i < count; i++) {
        av_dict_set_int(&options[i], "log_level_offset", UNHEARD, 0);
        if (format->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            format->streams[i]->discard = AVDISCARD_ALL;
    }
    format->skip_estimate_duration_from_pts = 1;
    const int code = avformat_find_stream_info(format, options);
    for (unsigned i = 0; i < count; i++)
        av_dict_free(&options[i]);
    av_free(options);
    return code;
}

static void list_tracks(mels_av *av, mels_tracks *tracks) {
    tracks->count = 0;
    for (unsigned i = 0; i < av->format->nb_streams && tracks->count < MELS_MOST_TRACKS; i++) {
        const AVStream *stream = av->format->streams[i];
        if (!is_audio(stream))
            continue;
        const AVDictionaryEntry *language = av_dict_get(stream->metadata, "language", NULL, 0);
        av->streams[tracks->count] = (int)i;
        mels_track *track = &tracks->items[tracks->count++];
        *track = (mels_track){.rate = stream->codecpar->sample_rate,
                              .channels = stream->codecpar->ch_layout.nb_channels,
                              .id = stream->id,
                              .is_default = stream->disposition & AV_DISPOSITION_DEFAULT};
        snprintf(track->codec, sizeof track->codec, "%s", avcodec_get_name(stream->codecpar->codec_id));
        if (language && strcmp(language->value, "und") != 0)
            snprintf(track->language, sizeof track->language, "%s", language->value);
    }
}

static bool allocate(mels_av *av) {
    uint8_t *buffer = av_malloc(BUFFER_BYTES);
    av->io = buffer ? avio_alloc_context(buffer, BUFFER_BYTES, 0, av, is_live(av) ? give_live_bytes : give_bytes, NULL,
                                         seek_bytes)
                    : NULL;
    if (!av->io)
        av_free(buffer);
    av->format = avformat_alloc_context();
    av->parameters = avcodec_parameters_alloc();
    av->packet = av_packet_alloc();
    av->part = av_packet_alloc();
    av->frame = av_frame_alloc();
    return av->io && av->format && av->parameters && av->packet && av->part && av->frame;
}

static mels_status open_container(const mels_av_input *input, const char *demuxer, mels_tracks *tracks,
                                  mels_av **opened) {
#ifdef MELS_PRIVATE_LIBAV
    silence();
#endif
    mels_av *av = *opened = av_mallocz(sizeof *av);
    if (!av)
        return MELS_ERR_MEMORY;
    av->input = *input;
    if (!allocate(av))
        return MELS_ERR_MEMORY;
    const AVInputFormat *kind = av_find_input_format(demuxer);
    if (!kind)
        return MELS_ERR_UNSUPPORTED;
    av->io->seekable = is_live(av) ? 0 : AVIO_SEEKABLE_NORMAL;
    av->format->pb = av->io;
    av->format->io_open = refuse_to_open;
    av->format->max_index_size = INDEX_BYTES;
    quieten_demuxer(av);
    errno = 0;
    MELS_TRY(outcome(av, avformat_open_input(&av->format, "", kind, NULL)));
    if (is_live(av))
        limit_probing(av->format);
    if (needs_probing(av->format))
        MELS_TRY(outcome(av, probe_streams(av->format)));
    list_tracks(av, tracks);
    return MELS_OK;
}

static void drop_primers(mels_av *av) {
    while (av->primer_count)
        av_packet_free(&av->primers[--av->primer_count]);
    av->has_passed_primers = true;
}

static void close_container(mels_av *av) {
    if (!av)
        return;
    avcodec_free_context(&av->codec);
    avformat_close_input(&av->format);
    if (av->io)
        av_freep(&av->io->buffer);
    avio_context_free(&av->io);
    avcodec_parameters_free(&av->parameters);
    drop_primers(av);
    av_packet_free(&av->packet);
    av_packet_free(&av->part);
    av_frame_free(&av->frame);
    av_free(av);
}

static mels_status open_codec(mels_av *av) {
    const AVCodec *kind = avcodec_find_decoder(av->parameters->codec_id);
    if (!kind)
        return MELS_ERR_UNSUPPORTED;
    if (!(av->codec = avcodec_alloc_context3(kind)))
        return MELS_ERR_MEMORY;
    errno = 0;
    MELS_TRY(outcome(av, avcodec_parameters_to_context(av->codec, av->parameters)));
    av->codec->thread_count = 1;
    av->codec->pkt_timebase = av->stream->time_base;
    av->codec->log_level_offset = UNHEARD;
    av->codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE; /* without the second, a bad checksum is only logged */
    return outcome(av, avcodec_open2(av->codec, kind, NULL));
}

static mels_status choose(mels_av *av, int32_t track) {
    for (unsigned i = 0; i < av->format->nb_streams; i++)
        av->format->streams[i]->discard = AVDISCARD_ALL;
    av->stream = av->format->streams[av->streams[track]];
    av->stream->discard = AVDISCARD_DEFAULT;
    return avcodec_parameters_copy(av->parameters, av->stream->codecpar) < 0 ? MELS_ERR_MEMORY : open_codec(av);
}

/* Gives the codec a packet, or with NULL the end, and drops what comes of it. */
static mels_status decode_unheard(mels_av *av, const AVPacket *packet) {
    errno = 0;
    int code = avcodec_send_packet(av->codec, packet);
    while (code >= 0)
        code = avcodec_receive_frame(av->codec, av->frame);
    return outcome(av, code) == MELS_ERR_MEMORY ? MELS_ERR_MEMORY : MELS_OK;
}

/* Flushing does not reset all of a codec: AAC's noise would depend on what it had decoded. So each start gets a codec
 * that has decoded the primers and nothing else. They also teach it what only a track's first packet may say. */
static mels_status renew(mels_av *av) {
    if (av->has_passed_primers) {
        avcodec_free_context(&av->codec);
        MELS_TRY(open_codec(av));
        for (int i = 0; i < av->primer_count; i++)
            MELS_TRY(decode_unheard(av, av->primers[i]));
    }
    MELS_TRY(decode_unheard(av, NULL));
    avcodec_flush_buffers(av->codec);
    av->has_passed_primers = av->is_renewed = true;
    return MELS_OK;
}

/* For the packet that the codec is about to get. */
static bool note_primer(mels_av *av) {
    av->has_passed_primers |=
        av->primer_count == MOST_PRIMERS || av->frames >= PRIMED_FRAMES || av->packet->size > LARGEST_PRIMER;
    if (av->has_passed_primers)
        return true;
    if (!(av->primers[av->primer_count] = av_packet_clone(av->packet)))
        return false;
    av->primer_count++;
    return true;
}

/* The codec takes a new set-up from the packet, but a later codec needs it too. */
static mels_status note_setup(mels_av *av, mels_av_packet *packet) {
    AVCodecParameters *parameters = av->parameters;
    size_t bytes = 0;
    const uint8_t *setup = av_packet_get_side_data(av->packet, AV_PKT_DATA_NEW_EXTRADATA, &bytes);
    packet->reconfigures =
        setup && bytes &&
        (bytes != (size_t)parameters->extradata_size || memcmp(setup, parameters->extradata, bytes) != 0);
    if (!packet->reconfigures)
        return MELS_OK;
    uint8_t *copy = av_mallocz(bytes + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!copy)
        return MELS_ERR_MEMORY;
    drop_primers(av);
    av_free(parameters->extradata);
    parameters->extradata = memcpy(copy, setup, bytes);
    parameters->extradata_size = (int)bytes;
    return MELS_OK;
}

static mels_av_packet describe_packet(const mels_av *av) {
    const AVPacket *packet = av->packet;
    size_t bytes = 0;
    const uint8_t *trims = av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, &bytes);
    return (mels_av_packet){.data = packet->data,
                            .bytes = packet->size,
                            .offset = packet->pos,
                            .time = packet->pts,
                            .tick = av_q2d(av->stream->time_base),
                            .trimmed = trims && bytes >= TRIM_BYTES ? (int64_t)AV_RL32(trims) + AV_RL32(trims + 4) : 0,
                            .is_dropped = packet->flags & AV_PKT_FLAG_DISCARD,
                            .is_corrupt = packet->flags & AV_PKT_FLAG_CORRUPT};
}

static mels_status read_packet(mels_av *av, mels_av_packet *packet) {
    AVPacket *next = av->packet;
    int code;
    do {
        av_packet_unref(next);
        errno = 0;
        code = av_read_frame(av->format, next);
    } while (code == AVERROR(EAGAIN) || (code >= 0 && (next->stream_index != av->stream->index || !next->size)));
    *packet = describe_packet(av);
    if (code < 0)
        return code == AVERROR_EOF ? MELS_OK : outcome(av, code);
    return note_setup(av, packet);
}

static mels_av_copy *keep(const mels_av *av) {
    return (mels_av_copy *)av_packet_clone(av->packet);
}

static bool reuse(mels_av *av, const mels_av_copy *copy, mels_av_packet *packet) {
    av_packet_unref(av->packet);
    const bool is_copied = av_packet_ref(av->packet, (const AVPacket *)copy) >= 0;
    *packet = describe_packet(av);
    return is_copied;
}

static void drop(mels_av_copy *copy) {
    AVPacket *packet = (AVPacket *)copy;
    av_packet_free(&packet);
}

static bool seek(mels_av *av, int64_t time) {
    return av_seek_frame(av->format, av->stream->index, time, AVSEEK_FLAG_BACKWARD) >= 0;
}

/* A new codec takes its first packet for the track's first, and drops the encoder's lead-in, unless it is told not to.
 */
static bool forbid_trimming(AVPacket *packet) {
    if (av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, NULL))
        return true;
    uint8_t *trims = av_packet_new_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, TRIM_BYTES);
    if (trims)
        memset(trims, 0, TRIM_BYTES);
    return trims != NULL;
}

static mels_status send(mels_av *av, int64_t offset, int64_t bytes) {
    if (bytes && (!note_primer(av) || (av->is_renewed && !forbid_trimming(av->packet))))
        return MELS_ERR_MEMORY;
    av->is_renewed = false;
    errno = 0;
    if (!bytes || bytes == av->packet->size)
        return outcome(av, avcodec_send_packet(av->codec, bytes ? av->packet : NULL));
    MELS_TRY(outcome(av, av_packet_ref(av->part, av->packet)));
    av->part->data += offset;
    av->part->size = (int)bytes;
    const int code = avcodec_send_packet(av->codec, av->part);
    av_packet_unref(av->part);
    return outcome(av, code);
}

static mels_status receive(mels_av *av, mels_av_frame *frame) {
    const AVFrame *next = av->frame;
    errno = 0;
    const int code = avcodec_receive_frame(av->codec, av->frame);
    *frame = (mels_av_frame){0};
    if (code < 0)
        return code == AVERROR(EAGAIN) || code == AVERROR_EOF ? MELS_OK : outcome(av, code);
    av->frames++;
    const bool is_aac = av->codec->codec_id == AV_CODEC_ID_AAC || av->codec->codec_id == AV_CODEC_ID_AAC_LATM;
    *frame = (mels_av_frame){next->nb_samples, next->sample_rate, next->ch_layout.nb_channels,
                             is_aac && av->codec->profile == AAC_LC};
    return outcome(av, next->decode_error_flags || next->flags & AV_FRAME_FLAG_CORRUPT ? AVERROR_INVALIDDATA : 0);
}

/* Scales as swresample does, so that the program gives the same floats. */
static void copy_channel(enum AVSampleFormat format, const void *from, int64_t step, int64_t count, float *to,
                         int64_t channels) {
#define COPY(type, zero, scale)                                                                                        \
    for (int64_t i = 0; i < count; i++)                                                                                \
    to[i * channels] = (float)(((const type *)from)[i * step] - (zero)) * (scale)
    if (format == AV_SAMPLE_FMT_FLT)
        COPY(float, 0, 1);
    else if (format == AV_SAMPLE_FMT_S16)
        COPY(int16_t, 0, 0x1p-15F);
    else if (format == AV_SAMPLE_FMT_S32)
        COPY(int32_t, 0, 0x1p-31F);
    else if (format == AV_SAMPLE_FMT_S64)
        COPY(int64_t, 0, 0x1p-63F);
    else if (format == AV_SAMPLE_FMT_U8)
        COPY(uint8_t, 128, 0x1p-7F);
    else
        COPY(double, 0, 1);
#undef COPY
}

static void interleave_pair(const float *restrict left, const float *restrict right, int64_t count,
                            float *restrict to) {
    for (int64_t i = 0; i < count; i++) {
        to[2 * i] = left[i];
        to[2 * i + 1] = right[i];
    }
}

static void copy(const mels_av *av, int64_t first, int64_t count, float *samples) {
    const AVFrame *frame = av->frame;
    const bool is_planar = av_sample_fmt_is_planar(frame->format);
    const int64_t channels = frame->ch_layout.nb_channels, step = is_planar ? 1 : channels;
    /* Lossy codecs give planes of floats, mostly one or two. Known strides let those be copied in vectors. */
    const float *const *planes = (const float *const *)frame->extended_data;
    if (frame->format == AV_SAMPLE_FMT_FLTP && channels == 1) {
        memcpy(samples, planes[0] + first, (size_t)count * sizeof(float));
        return;
    }
    if (frame->format == AV_SAMPLE_FMT_FLTP && channels == 2) {
        interleave_pair(planes[0] + first, planes[1] + first, count, samples);
        return;
    }
    const int64_t value_bytes = av_get_bytes_per_sample(frame->format);
    for (int64_t c = 0; c < channels; c++) {
        const uint8_t *from = is_planar ? frame->extended_data[c] : frame->extended_data[0] + c * value_bytes;
        copy_channel(av_get_packed_sample_fmt(frame->format), from + first * step * value_bytes, step, count,
                     samples + c, channels);
    }
}

static int64_t list_speakers(const mels_av *av, uint8_t *order, int64_t capacity) {
    const AVChannelLayout *layout = &av->frame->ch_layout;
    const bool is_named = layout->order == AV_CHANNEL_ORDER_NATIVE || layout->order == AV_CHANNEL_ORDER_CUSTOM;
    if (!is_named || layout->nb_channels > capacity)
        return 0;
    for (int c = 0; c < layout->nb_channels; c++)
        order[c] = (uint8_t)FFMIN((unsigned)av_channel_layout_channel_from_index(layout, (unsigned)c), UINT8_MAX);
    return layout->nb_channels;
}

const mels_av_calls *mels_av_module(void) {
    static const mels_av_calls calls = {.release = MELS_VERSION,
                                        .silence = silence,
                                        .open = open_container,
                                        .close = close_container,
                                        .choose = choose,
                                        .renew = renew,
                                        .read = read_packet,
                                        .keep = keep,
                                        .reuse = reuse,
                                        .drop = drop,
                                        .seek = seek,
                                        .send = send,
                                        .receive = receive,
                                        .copy = copy,
                                        .speakers = list_speakers,
                                        .why = why};
    return &calls;
}

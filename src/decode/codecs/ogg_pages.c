#include "decode/codecs/ogg_pages.h"

#include "decode/io/bytes.h"
#include "decode/io/tags.h"

#include <stdio.h>

enum { FEED_BYTES = 16384, LARGEST_PAGE = 65307, USUAL_PAGE = 8192, PAGE_HEADER = 27 };

void mels_ogg_pages_start(mels_ogg_pages *pages, const mels_opening *opening) {
    *pages = (mels_ogg_pages){.input = opening->input,
                              .report = opening->report,
                              .seconds = MELS_UNTIMED,
                              .at = opening->start,
                              .track = opening->tracks->chosen};
    ogg_sync_init(&pages->sync);
}

void mels_ogg_pages_release(mels_ogg_pages *pages) {
    ogg_sync_clear(&pages->sync);
}

/* Where a codec's first packet has its rate (0: elsewhere) and its count of channels. */
static const struct codec {
    const char *signature;
    const char *name;
    int rate_at;
    int channels_at;
} codecs[] = {{"\1vorbis", "Vorbis", 12, 11},
              {"OpusHead", "Opus", 0, 9},
              {"\177FLAC", "FLAC", 0, 29},
              {"Speex   ", "Speex", 36, 48}};

static const struct codec *find_codec(const uint8_t *body, int64_t bytes) {
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++)
        if (bytes >= 8 && mels_begins(body, codecs[i].signature))
            return &codecs[i];
    return NULL;
}

const char *mels_ogg_codec_name(const ogg_page *page) {
    const struct codec *codec = find_codec(page->body, page->body_len);
    return codec ? codec->name : NULL;
}

static void add_track(mels_tracks *tracks, const uint8_t *body, int64_t bytes) {
    const struct codec *codec = find_codec(body, bytes);
    if (!codec || bytes < codec->channels_at + 1 || bytes < codec->rate_at + 4)
        return;
    mels_track *track = &tracks->items[tracks->count++];
    const int channels = body[codec->channels_at];
    track->channels = strcmp(codec->name, "FLAC") == 0 ? (channels >> 1 & 7) + 1 : channels;
    track->rate = codec->rate_at ? (int32_t)(mels_le32(body + codec->rate_at) & INT32_MAX) : 0;
    snprintf(track->codec, sizeof track->codec, "%s", codec->name);
}

/* A stream's first page holds one short packet. */
mels_status mels_ogg_choose_track(mels_opening *opening) {
    const uint8_t *p;
    int64_t at = opening->start;
    for (int i = 0; i < MELS_OGG_MAX_STREAMS && (p = mels_input_peek(opening->input, at, PAGE_HEADER + 1)); i++) {
        const int64_t bytes = p[PAGE_HEADER];
        if (!mels_begins(p, "OggS") || !(p[5] & 2) || p[PAGE_HEADER - 1] != 1 ||
            !(p = mels_input_peek(opening->input, at + PAGE_HEADER + 1, (size_t)bytes)))
            break;
        add_track(opening->tracks, p, bytes);
        at += PAGE_HEADER + 1 + bytes;
    }
    return opening->tracks->count ? mels_tracks_choose(opening->tracks, opening->input->spec, &opening->report->error)
                                  : MELS_OK;
}

static int64_t waiting_bytes(const mels_ogg_pages *pages) {
    return pages->sync.fill - pages->sync.returned;
}

/* Tags may stand where a page would begin. */
static void pass_over_tags(mels_ogg_pages *pages) {
    if (pages->has_junk || !waiting_bytes(pages) || pages->sync.data[pages->sync.returned] == 'O')
        return;
    const int64_t at = pages->at - waiting_bytes(pages), untagged = mels_skip_tags(pages->input, at);
    if (untagged > at) {
        ogg_sync_reset(&pages->sync);
        pages->at = untagged;
    }
}

/* The next page of any stream whose checksum holds. libogg passes over all else. */
static mels_status next_intact_page(mels_ogg_pages *pages, ogg_page *page, bool *found) {
    for (;;) {
        pass_over_tags(pages);
        const long step = ogg_sync_pageseek(&pages->sync, page);
        if ((*found = step > 0))
            break;
        pages->has_junk |= step < 0;
        if (step < 0)
            continue;
        char *buffer = ogg_sync_buffer(&pages->sync, FEED_BYTES);
        if (!buffer)
            return MELS_FAIL_MEMORY(&pages->report->error, "an Ogg page");
        const size_t bytes = mels_input_read(pages->input, pages->at, buffer, FEED_BYTES);
        if (!bytes || mels_input_cancelled(pages->input))
            break;
        ogg_sync_wrote(&pages->sync, (long)bytes);
        pages->at += (int64_t)bytes;
    }
    return MELS_OK;
}

/* Of the page that libogg gave last. */
static int64_t offset_of(const mels_ogg_pages *pages, const ogg_page *page) {
    return pages->at - waiting_bytes(pages) - page->body_len - page->header_len;
}

static mels_status report_loss(const mels_ogg_pages *pages, mels_cause cause, int64_t byte) {
    mels_damage damage = mels_damage_of(cause, pages->seconds, NULL, NULL);
    damage.byte = byte;
    return mels_report_damage(pages->report, &damage);
}

/* Recorders that are stopped, and programs that split a stream, never write the mark on its last page. */
static void doubt_end(const mels_ogg_pages *pages) {
    mels_doubt(pages->report,
               "an Ogg stream in it ends on a whole page but without its end mark, so more may have followed");
}

static mels_status check_end(const mels_ogg_pages *pages) {
    const bool within_page = waiting_bytes(pages) >= 4 && mels_begins(pages->sync.data + pages->sync.returned, "OggS");
    if (pages->in_link &&
        (within_page || (!pages->closed && (pages->has_junk || waiting_bytes(pages) || !pages->has_audio))))
        return report_loss(pages, MELS_CAUSE_CUT_OGG, pages->at);
    if (pages->in_link && !pages->closed)
        doubt_end(pages);
    return MELS_OK;
}

static void note_other(mels_ogg_pages *pages, int serial) {
    if (pages->other_count < MELS_OGG_MAX_STREAMS)
        pages->others[pages->other_count++] = serial;
}

/* A page that begins a stream. Sets `*chosen` if that is the link's audio, as far as its pages have shown. */
static mels_status note_opener(mels_ogg_pages *pages, const ogg_page *page, bool *chosen) {
    if (!pages->in_openers) {
        if (pages->in_link && !pages->closed && pages->has_junk)
            MELS_TRY(report_loss(pages, MELS_CAUSE_CUT_LINK, offset_of(pages, page)));
        else if (pages->in_link && !pages->closed)
            doubt_end(pages);
        pages->in_link = false;
        pages->other_count = pages->tracks_seen = 0;
    }
    pages->in_openers = true;
    *chosen = mels_ogg_codec_name(page) && pages->tracks_seen++ <= pages->track;
    if (!*chosen || pages->in_link)
        note_other(pages, *chosen ? pages->serial : ogg_page_serialno(page));
    if (*chosen) {
        pages->in_link = true;
        pages->has_audio = pages->lost_start = false;
        pages->serial = ogg_page_serialno(page);
    }
    return MELS_OK;
}

/* Any later page. Sets `*chosen` if it belongs to the audio. */
static mels_status note_follower(mels_ogg_pages *pages, const ogg_page *page, bool *chosen) {
    const int serial = ogg_page_serialno(page);
    pages->in_openers = false;
    *chosen = pages->in_link && serial == pages->serial;
    bool announced = *chosen || pages->other_count == MELS_OGG_MAX_STREAMS;
    for (int i = 0; i < pages->other_count; i++)
        announced |= pages->others[i] == serial;
    const bool jumps = *chosen && (uint32_t)ogg_page_pageno(page) != pages->next_number;
    pages->lost_start |= jumps && !pages->has_audio && pages->has_junk;
    /* A broadcast sends a late listener its headers, and then the pages of the moment. */
    if (jumps && !pages->has_audio && !pages->has_junk && ogg_page_granulepos(page) != 0)
        mels_doubt(pages->report,
                   "its Ogg pages do not follow on from its headers, as in a broadcast that was joined late");
    else if (!announced || jumps)
        return report_loss(pages, MELS_CAUSE_LOST_PAGES, offset_of(pages, page));
    return MELS_OK;
}

mels_status mels_ogg_pages_next(mels_ogg_pages *pages, ogg_page *page, bool *found) {
    for (bool chosen = false; !chosen;) {
        MELS_TRY(next_intact_page(pages, page, found));
        if (!*found)
            return check_end(pages);
        MELS_TRY((ogg_page_bos(page) ? note_opener : note_follower)(pages, page, &chosen));
    }
    pages->next_number = (uint32_t)ogg_page_pageno(page) + 1;
    pages->closed = ogg_page_eos(page);
    pages->has_audio |= ogg_page_granulepos(page) > 0;
    pages->has_junk = false;
    return MELS_OK;
}

void mels_ogg_pages_return(mels_ogg_pages *pages, const mels_ogg_pages *earlier) {
    ogg_sync_reset(&pages->sync);
    const ogg_sync_state emptied = pages->sync;
    *pages = *earlier;
    pages->at -= waiting_bytes(earlier);
    pages->sync = emptied;
}

int64_t mels_ogg_last_granule(const mels_ogg_pages *pages) {
    mels_report unheard = {0};
    int64_t granule = -1, end = pages->input->size;
    for (int64_t reach = USUAL_PAGE; granule < 0 && reach < (int64_t)4 * LARGEST_PAGE; reach *= 4) {
        mels_ogg_pages scan = {
            .input = pages->input, .report = &unheard, .at = mels_max(end - reach, 0), .has_junk = true};
        ogg_sync_init(&scan.sync);
        ogg_page page;
        for (bool found; next_intact_page(&scan, &page, &found) == MELS_OK && found;)
            if (ogg_page_serialno(&page) == pages->serial)
                granule = ogg_page_granulepos(&page);
            else if (!pages->other_count)
                granule = -1;
        mels_ogg_pages_release(&scan);
        if (granule < 0 && reach == USUAL_PAGE)
            end = mels_find_trailer(pages->input, 0, MELS_NO_STATED_END);
    }
    return mels_clamp(granule, -1, MELS_MAX_POSITION);
}

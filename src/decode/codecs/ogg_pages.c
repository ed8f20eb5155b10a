#include "decode/codecs/ogg_pages.h"

#include "decode/io/bytes.h"

#include <inttypes.h>

enum { FEED_BYTES = 16384, LARGEST_PAGE = 65307, USUAL_PAGE = 8192 };

void mels_ogg_pages_start(mels_ogg_pages *pages, const mels_opening *opening) {
    *pages = (mels_ogg_pages){.input = opening->input, .report = opening->report, .at = opening->start};
    ogg_sync_init(&pages->sync);
}

void mels_ogg_pages_release(mels_ogg_pages *pages) {
    ogg_sync_clear(&pages->sync);
}

const char *mels_ogg_codec_name(const ogg_page *page) {
    static const char *const codecs[][2] = {
        {"\1vorbis", "Vorbis"}, {"OpusHead", "Opus"}, {"\177FLAC", "FLAC"}, {"Speex   ", "Speex"}};
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++)
        if (page->body_len >= 8 && mels_begins(page->body, codecs[i][0]))
            return codecs[i][1];
    return NULL;
}

/* The next page of any stream whose checksum holds. libogg passes over all else. */
static mels_status next_intact_page(mels_ogg_pages *pages, ogg_page *page, bool *found) {
    for (long step; !(*found = (step = ogg_sync_pageseek(&pages->sync, page)) > 0);) {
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
    return pages->at - (pages->sync.fill - pages->sync.returned) - page->body_len - page->header_len;
}

static mels_status check_end(const mels_ogg_pages *pages) {
    const ogg_sync_state *sync = &pages->sync;
    const bool within_page = sync->fill - sync->returned >= 4 && mels_begins(sync->data + sync->returned, "OggS");
    if (pages->in_link && (!pages->closed || within_page))
        return mels_damage(pages->report, "truncated: the Ogg stream stops before its last page");
    return MELS_OK;
}

/* A page that begins a stream. Sets `*chosen` if that is the link's first audio. */
static mels_status note_opener(mels_ogg_pages *pages, const ogg_page *page, bool *chosen) {
    if (!pages->in_openers) {
        if (pages->in_link && !pages->closed)
            MELS_TRY(mels_damage(pages->report, "damaged: a link of the Ogg chain is cut short before byte %" PRId64,
                                 offset_of(pages, page)));
        pages->in_link = false;
        pages->other_count = 0;
    }
    pages->in_openers = true;
    *chosen = !pages->in_link && mels_ogg_codec_name(page);
    if (*chosen) {
        pages->in_link = true;
        pages->serial = ogg_page_serialno(page);
        pages->next_number = (uint32_t)ogg_page_pageno(page);
    } else if (pages->other_count < MELS_OGG_MAX_STREAMS) {
        pages->others[pages->other_count++] = ogg_page_serialno(page);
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
    if (!announced || (*chosen && (uint32_t)ogg_page_pageno(page) != pages->next_number))
        return mels_damage(pages->report, "damaged: Ogg pages are missing or corrupt before byte %" PRId64,
                           offset_of(pages, page));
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
    return MELS_OK;
}

int64_t mels_ogg_last_granule(const mels_ogg_pages *pages) {
    mels_report unheard = {0};
    int64_t granule = -1;
    for (int64_t reach = USUAL_PAGE; granule < 0 && reach < (int64_t)4 * LARGEST_PAGE; reach *= 4) {
        const mels_opening tail = {
            .input = pages->input, .report = &unheard, .start = mels_max(pages->input->size - reach, 0)};
        mels_ogg_pages scan;
        mels_ogg_pages_start(&scan, &tail);
        ogg_page page;
        for (bool found; next_intact_page(&scan, &page, &found) == MELS_OK && found;)
            if (ogg_page_serialno(&page) == pages->serial)
                granule = ogg_page_granulepos(&page);
            else if (!pages->other_count)
                granule = -1;
        mels_ogg_pages_release(&scan);
    }
    return mels_clamp(granule, -1, MELS_MAX_POSITION);
}

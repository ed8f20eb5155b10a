#include "text/names.h"

#include "text/ascii.h"

#include <ctype.h>
#include <string.h>

static int is_dots(const char *part, size_t length) {
    return length <= 2 && strspn(part, ".") >= length;
}

int mels_is_absolute(const char *path) {
#if defined(_WIN32)
    if (*path == '\\' || (*path && path[1] == ':'))
        return 1;
#endif
    return *path == '/';
}

const char *mels_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int mels_stays_inside(const char *path) {
    for (;;) {
        const size_t length = strcspn(path, "/");
        if (is_dots(path, length))
            return 0;
        if (!path[length])
            return 1;
        path += length + 1;
    }
}

int mels_is_among(const char *words, const char *word, size_t length) {
    if (!length || memchr(word, ' ', length))
        return 0;
    for (const char *space = words; space[1]; space = strchr(space + 1, ' '))
        if (mels_ascii_same(space + 1, word, length) && space[1 + length] == ' ')
            return 1;
    return 0;
}

/* In "take.007" and "Dr. No", what follows the dot is part of the name. */
static int is_extension(const char *text) {
    int letters = 0;
    for (const char *c = text; *c; c++) {
        if (!isalnum((unsigned char)*c))
            return 0;
        letters += isalpha((unsigned char)*c) != 0;
    }
    return letters && strlen(text) <= 5;
}

void mels_id_of_path(const char *path, char id[MELS_PATH_BYTES]) {
    mels_text text = mels_text_in(id, MELS_PATH_BYTES);
    const char *last = id;
    while (*path) {
        const size_t length = strcspn(path, "/");
        if (!is_dots(path, length)) {
            mels_text_add(&text, "/", text.length > 0);
            last = id + text.length;
            mels_text_add(&text, path, length);
        }
        path += length + (path[length] == '/');
    }
    char *dot = strrchr(last, '.');
    if (dot && dot > last && is_extension(dot + 1))
        *dot = '\0';
}

static void add_parts(mels_text *text, const char *path) {
    while (*path && !text->cut) {
        const size_t length = strcspn(path, "/");
        if (!is_dots(path, length)) {
            mels_text_add(text, path, length);
            mels_text_add(text, "/", 1);
        } else if (length == 2 && text->length > 1) {
            do
                text->data[--text->length] = '\0';
            while (text->data[text->length - 1] != '/');
        }
        path += length + (path[length] == '/');
    }
}

int mels_absolute_path(const char *here, const char *path, char result[MELS_PATH_BYTES]) {
    mels_text text = mels_text_in(result, MELS_PATH_BYTES);
    mels_text_add(&text, "/", 1);
    if (!mels_is_absolute(path))
        add_parts(&text, here);
    add_parts(&text, path);
    return !text.cut;
}

int mels_is_known_non_audio(const char *name) {
    /* Whatever is not listed is tried, so that audio under an odd name is never skipped. */
    static const char extensions[] =
        " txt text md rst rtf pdf doc docx xls xlsx html htm xml json jsonl yaml yml toml ini cfg conf log csv tsv"
        " lab textgrid trn trs eaf cha phn wrd srt vtt ass lrc stm ctm rttm uem lst list scp ark cue m3u m3u8 pls nfo"
        " npy npz pt pth pkl pickle h5 hdf5 mat parquet arrow tfrecord safetensors db sqlite mid midi jams asd reapeaks"
        " png jpg jpeg gif bmp webp tif tiff svg eps zip tar gz tgz bz2 xz zst 7z rar md5 sha1 sha256 sfv"
        " py pyc ipynb sh pl m ";
    static const char names[] = " readme license licence copying notice authors changelog makefile md5sums sha256sums"
                                " text segments utt2spk spk2utt utt2dur spk2gender reco2dur prompts ";
    const char *dot = strrchr(name, '.');
    return dot ? mels_is_among(extensions, dot + 1, strlen(dot + 1)) : mels_is_among(names, name, strlen(name));
}

int mels_is_named_as_audio(const char *name) {
    static const char extensions[] =
        " wav wave flac mp3 mp2 ogg oga opus spx m4a m4b mp4 aac alac webm weba mka mkv mov wma amr"
        " 3gp ac3 aif aiff aifc au snd caf sph nist w64 rf64 wv ape gsm pcm raw audio ";
    const char *last = mels_last_part(name), *dot = strrchr(last, '.');
    return dot && *last != '.' && mels_is_among(extensions, dot + 1, strlen(dot + 1));
}

size_t mels_tar_ending(const char *name) {
    static const char *const endings[] = {".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst"};
    const size_t length = strlen(name);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (length > strlen(endings[i]) && mels_ascii_same(name + length - strlen(endings[i]), endings[i], SIZE_MAX))
            return strlen(endings[i]);
    return 0;
}

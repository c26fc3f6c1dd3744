#include "batch/container/concatenated.h"

#include "base/slice.h"

#include <string.h>

enum { BOM_SIZE = 3 };

typedef enum { STEP_ON, STEP_WAIT, STEP_END } Step;

/* Kinds of markup, by how they open; the first row that fits wins. Anything else after '<' is a
 * start tag. */
static const struct {
    const char *opener, *closer;
    InTag tag;
    bool starts_document, may_be_gap, is_junk;
} kinds[] = {
    {"<script", "</script>", .may_be_gap = true, .is_junk = true},
    {"<style", "</style>", .may_be_gap = true, .is_junk = true},
    {"<br", ">", .may_be_gap = true, .is_junk = true},
    {"<hr", ">", .may_be_gap = true, .is_junk = true},
    {"</", .tag = IN_END_TAG},
    {"<?xml ", "?>", .starts_document = true},
    {"<?xml\t", "?>", .starts_document = true},
    {"<?xml\r", "?>", .starts_document = true},
    {"<?xml\n", "?>", .starts_document = true},
    {"<?", "?>", .may_be_gap = true},
    {"<!--", "-->", .may_be_gap = true},
    {"<![CDATA[", .closer = "]]>"},
    {"<!", .tag = IN_DECLARATION},
};

size_t boundary_count_space(const char *text, size_t size) {
    size_t count = 0;
    while (count < size && text[count] && strchr(" \t\r\n", text[count]))
        count++;
    return count;
}

static Step open_markup(Boundary *boundary, const char *text, size_t size) {
    const char *start = text + boundary->at;
    size_t left = size - boundary->at;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (left > 1 && start[1] != kinds[i].opener[1])
            continue;
        if (kinds[i].is_junk && (!boundary->takes_junk || boundary->in_document))
            continue;
        size_t length = strlen(kinds[i].opener);
        if (memcmp(start, kinds[i].opener, left < length ? left : length) != 0)
            continue;
        if (left < length + kinds[i].is_junk)
            return STEP_WAIT;
        if (kinds[i].is_junk && !strchr(" \t\r\n/>", start[length]))
            continue;
        /* The next document starts here, so this one was cut short. */
        if (kinds[i].starts_document && boundary->at > BOM_SIZE)
            return STEP_END;
        boundary->at += length;
        boundary->closer = kinds[i].closer;
        boundary->tag = kinds[i].tag;
        boundary->in_document |= !kinds[i].may_be_gap;
        return STEP_ON;
    }
    boundary->at++;
    boundary->tag = IN_START_TAG;
    boundary->in_document = true;
    return STEP_ON;
}

/* The size of the text that comes before any markup or byte order mark. Bytes at the end that may
 * start such a mark are left out. */
static size_t count_junk(const char *text, size_t size) {
    size_t count = 0;
    while (count < size && text[count] != '<' &&
           memcmp(text + count, "\xEF\xBB\xBF", smaller(size - count, BOM_SIZE)) != 0)
        count++;
    return count;
}

static Step pass_text(Boundary *boundary, const char *text, size_t size) {
    if (!boundary->in_document && text[0] != '<') {
        boundary->at = boundary_count_space(text, size);
        if (boundary->takes_junk && !boundary->at)
            boundary->at = count_junk(text, size);
        if (boundary->at)
            return STEP_END;
        if (boundary->takes_junk && size < BOM_SIZE)
            return STEP_WAIT;
        boundary->in_document = true;
    }
    const char *markup = memchr(text + boundary->at, '<', size - boundary->at);
    boundary->at = markup ? (size_t)(markup - text) : size;
    return markup ? open_markup(boundary, text, size) : STEP_WAIT;
}

/* A DOCTYPE is taken to end at its '[': the subset then reads as more markup before the root. */
static Step pass_tag(Boundary *boundary, const char *text, size_t size) {
    size_t at = boundary->at;
    while (at < size && text[at] != '>' && text[at] != '"' && text[at] != '\'' &&
           !(text[at] == '[' && boundary->tag == IN_DECLARATION))
        at++;
    boundary->at = at < size ? at + 1 : size;
    if (at == size)
        return STEP_WAIT;
    if (text[at] == '"' || text[at] == '\'') {
        boundary->closer = text[at] == '"' ? "\"" : "'";
        return STEP_ON;
    }
    if (boundary->tag == IN_START_TAG && text[at - 1] != '/')
        boundary->depth++;
    if (boundary->tag == IN_END_TAG && boundary->depth)
        boundary->depth--;
    bool ends_root = boundary->tag != IN_DECLARATION && boundary->depth == 0;
    boundary->tag = IN_NO_TAG;
    return ends_root ? STEP_END : STEP_ON;
}

static bool is_bad_comment(const char *text, size_t size) {
    return text[1] == '!' && memmem(text + 4, size - 4, "--", 2) != text + size - 3;
}

static Step pass_closer(Boundary *boundary, const char *text, size_t size) {
    size_t length = strlen(boundary->closer);
    const char *found = memmem(text + boundary->at, size - boundary->at, boundary->closer, length);
    if (!found) {
        if (size - boundary->at >= length)
            boundary->at = size - length + 1;
        return STEP_WAIT;
    }
    boundary->at = (size_t)(found - text) + length;
    boundary->closer = NULL;
    if (boundary->in_document)
        return STEP_ON;
    /* A gap is passed on unread, so a bad one goes to the library instead. */
    boundary->in_document = is_bad_comment(text, boundary->at);
    return STEP_END;
}

static Step pass_next(Boundary *boundary, const char *text, size_t size) {
    if (boundary->closer)
        return pass_closer(boundary, text, size);
    return boundary->tag ? pass_tag(boundary, text, size) : pass_text(boundary, text, size);
}

BoundaryKind boundary_find(Boundary *boundary, const char *text, size_t size) {
    Step step = STEP_ON;
    while (step == STEP_ON && boundary->at < size)
        step = pass_next(boundary, text, size);
    if (step != STEP_END)
        return BOUNDARY_NONE;
    return boundary->in_document ? BOUNDARY_DOCUMENT : BOUNDARY_GAP;
}

size_t boundary_forget(Boundary *boundary) {
    enum { KEPT = BOM_SIZE + 1 };
    size_t forgotten = boundary->at > KEPT ? boundary->at - KEPT : 0;
    boundary->at -= forgotten;
    boundary->in_document = true;
    return forgotten;
}

static size_t measure_name(const char *name, const char *end) {
    const char *at = name;
    while (at < end && !strchr(" \t\r\n/>", *at))
        at++;
    return (size_t)(at - name);
}

bool boundary_is_certain(const char *text, size_t size) {
    bool has_bom = size > BOM_SIZE && memcmp(text, "\xEF\xBB\xBF", BOM_SIZE) == 0;
    if (size == 0 || (text[0] != '<' && !has_bom))
        return false;
    Boundary boundary = {0};
    const char *root = NULL, *last = NULL; /* the names in the first start tag and the last tag */
    Step step = STEP_ON;
    while (step == STEP_ON && boundary.at < size) {
        bool was_in_tag = boundary.tag != IN_NO_TAG;
        step = pass_next(&boundary, text, size);
        if (!was_in_tag && boundary.tag)
            last = text + boundary.at;
        if (!root && boundary.tag == IN_START_TAG)
            root = last;
    }
    if (step != STEP_END || !root)
        return false;
    size_t length = measure_name(root, text + size);
    if (root == last)
        return length && !memchr(root, '<', (size_t)(text + size - root));
    return length && length == measure_name(last, text + size) && memcmp(root, last, length) == 0;
}

/* Fuzzes with XML documents fed in pieces. The size of the pieces must change neither what the
 * libxml2 engine makes of a document, nor where boundary_find says that the document ends. */
#include "fuzz_support.h"

#include "batch/container/concatenated.h"

/* Returns where the first document ends, or 0. */
static size_t find_end(Slice text, size_t piece) {
    Boundary boundary = {0};
    for (size_t start = 0, seen = 0; start < text.size;) {
        seen = smaller(larger(seen, start) + piece, text.size);
        BoundaryKind kind = boundary_find(&boundary, text.data + start, seen - start);
        if (kind == BOUNDARY_NONE && seen == text.size)
            break;
        if (kind == BOUNDARY_NONE)
            continue;
        require(boundary.at > 0 && boundary.at <= seen - start, "a cut is inside the text");
        start += boundary.at;
        if (kind == BOUNDARY_DOCUMENT)
            return start;
        boundary = (Boundary){0};
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static xmlenrich_stage *stage;
    static Buffer whole, pieces;
    if (!stage)
        stage = open_stage(
            "<component><rows>7,é</rows><targetElement>//k | //@x</targetElement></component>",
            (const char *[]){"engine", "libxml2", "format", "xml", "limit", "expansion=10K", NULL});
    Slice text = {(const char *)data, size};
    size_t piece = 1 + size % 7, end = find_end(text, size);
    bool accepted = enrich_in_pieces(stage, text, SIZE_MAX, &whole);
    require(enrich_in_pieces(stage, text, piece, &pieces) == accepted,
            "both accept or both refuse");
    require(!accepted || slice_equal(buffer_slice(&whole), buffer_slice(&pieces)),
            "the outputs agree");
    require(find_end(text, piece) == end, "the ends agree");
    /* A stream cannot be in UTF-16, nor in any encoding that does not have ASCII's bytes. */
    bool is_ascii_like =
        size > 1 && data[0] == '<' && data[1] && !slice_find(text, SLICE("encoding"));
    require(!accepted || !is_ascii_like ||
                (end && enrich_in_pieces(stage, slice_head(text, end), SIZE_MAX, &pieces)),
            "a whole document is cut after its root");
    return 0;
}

/* Streams one XML file of a workbook, which the format calls a part, through libxml2's SAX parser.
 *
 * Elements and attributes go by their local names, so the strict format reads like the usual one.
 * A DOCTYPE is refused, so there are no entities. */
#pragma once

#include "base/libxml.h"
#include "source/zip_file.h"

enum { PART_PATH_SIZE = 8 };

typedef struct XmlPart XmlPart;

/* Called at a start or end tag. On failure, fills the SourceRead's Error and returns false. */
typedef bool PartHandler(void *context, XmlPart *part);

/* The caller sets the first members, and leaves the others zero. */
struct XmlPart {
    PartHandler *start, *end; /* `end` may be NULL */
    void *context;
    const Place *place; /* what a message about a limit names; NULL for the part */

    Slice path[PART_PATH_SIZE + 1]; /* by depth, the names of the open elements; the root's is 1 */
    size_t depth;                   /* elements deeper than PART_PATH_SIZE are not handled */
    Buffer *text; /* a start handler may set this, to have the element's text appended */

    ZipFile *zip;
    xmlParserCtxt *parser;
    const xmlChar **attributes;
    size_t attribute_count;
    bool failed;
};

bool xml_part_read(XmlPart *part, ZipFile *zip, size_t entry);

/* Whether the innermost open element has this name, and its parent that one. */
static inline bool xml_part_is_at(const XmlPart *part, const char *parent, const char *name) {
    return slice_is(part->path[part->depth], name) && slice_is(part->path[part->depth - 1], parent);
}

/* Whether the innermost open element holds text of a string, and not its phonetic reading. */
static inline bool xml_part_is_at_string(const XmlPart *part) {
    return slice_is(part->path[part->depth], "t") && !slice_is(part->path[part->depth - 1], "rPh");
}

/* In a start handler: the attribute's value, or an empty one. */
static inline Slice xml_part_attribute(const XmlPart *part, const char *name) {
    const char *const *fields = (const char *const *)part->attributes;
    for (size_t i = 0; i < part->attribute_count; i++, fields += 5)
        if (*fields[0] == *name && strcmp(fields[0], name) == 0)
            return slice_between(fields[3], fields[4]);
    return SLICE("");
}

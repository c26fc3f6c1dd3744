/* A Feed is a table that an ETL job reads, as its main input or for a lookup: the fields, and the
 * file, inline rows or query that the rows come from.
 *
 * A "template" is text in which ${NAME} is a property, as in a configuration. */
#pragma once

#include "config/config.h"
#include "import/context.h"

/* Kinds of cell, as bits. */
enum { CELLS_EMPTY = 1, CELLS_PADDED = 2, CELLS_NULL_TEXT = 4 };

typedef struct {
    const char *name;     /* in the job, and so in SQL */
    const char *label;    /* in the source; NULL if that is the name */
    size_t position;      /* in a file's row, from 1 */
    const char *type;     /* as an output schema gives it; NULL if it is not known */
    const char *own_type; /* as the tool names it; may be NULL */
    const char *format, *locale;
    const char *caveat; /* what only the ETL tool does to the field, which is unsettled; or NULL */
    unsigned caveat_cells; /* if not 0, the caveat concerns only these kinds of cell */
    const char *null_text; /* what CELLS_NULL_TEXT hold; may be NULL */
    bool is_grouped;       /* its numbers may have marks between their thousands */
    bool has_fraction;     /* its numbers need not be whole */
    bool trimmed;
    bool is_distance; /* a fuzzy match fills the field; no source has it */
} Field;

typedef VECTOR(Field) Fields;

/* FEED_ABSENT: the job does not hold the rows, so the user must supply them as a file. */
typedef enum { FEED_ABSENT, FEED_FILE, FEED_ROWS, FEED_SQL } FeedKind;

/* How a file's header, which is the last of the skipped rows, is used: not at all; by the ETL tool,
 * to find fields that have moved; or by the configuration, as column labels. */
typedef enum { HEADER_IGNORED, HEADER_REORDERS, HEADER_LABELS } HeaderUse;

typedef struct {
    const char *name; /* of its step, stage or table */
    FeedKind kind;
    Fields fields;   /* none if they are not known */
    Names notes;     /* what changes no result, or stops a run by itself */
    Names unsettled; /* what changes a result; job_add_lookup passes it to job_unsettle */

    Names files;                              /* templates */
    const char *separator, *quote, *encoding; /* templates; the quote may be empty */
    bool is_workbook;                         /* the files have no separator, quote or encoding */
    Names sheets; /* templates; those that are read from each workbook */
    size_t skip_rows, skip_columns;
    HeaderUse header;
    const char *text;       /* a template: the rows, or the query */
    const char *connection; /* the name of the query's connection */
} Feed;

/* "number", "date" or "string", for what one of the tools calls a type. */
const char *type_named(const char *word);
KeyType field_type(const Field *field);

static inline const char *field_label(const Field *field) {
    return or_else(field->label, field->name);
}

/* Finds a field by its exact name, or else ignoring case; NULL if there is none. */
Field *fields_find(Fields fields, const char *name);

/* The field called `name`. Fails if the feed's fields are known and it is not among them. */
Field feed_field(ImportContext *import, const Feed *feed, const char *name, Place place);

/* The template that stands for exactly `text`. */
const char *template_quote(ImportContext *import, const char *text);

/* Makes the feed FEED_ABSENT, with a note. `reason` completes "is not carried over: it ...". */
void feed_give_up(ImportContext *import, Feed *feed, const char *reason);

/* Adds a file, given as a path or URL of any system, or gives up if it is not a local one. */
void feed_add_file(ImportContext *import, Feed *feed, const char *url);

/* Gives up unless the separator and the quote are ones that a configuration can have. */
void feed_check_dialect(ImportContext *import, Feed *feed);

/* Makes the feed FEED_ROWS, and returns a buffer that has the header of its fields. The caller adds
 * rows, whose cells are templates, and makes the buffer's text that of the feed. */
Buffer *feed_start_rows(ImportContext *import, Feed *feed);
void feed_add_row(ImportContext *import, Buffer *rows, const char *const *cells, size_t count);

/* Makes the feed FEED_SQL. `address` says where the database is, and may be NULL. */
void feed_use_query(ImportContext *import, Feed *feed, const char *query, const char *connection,
                    const char *address, bool encrypted);

/* The name of the property that stands for an absent feed. */
const char *feed_property(ImportContext *import, const Feed *feed);

/* The rows that reach a lookup: their fields, and where they are if the job says so.
 *
 * A "template" is text in which ${NAME} is a property, as in a configuration. */
#pragma once

#include "config/config.h"
#include "import/context.h"

typedef struct {
    const char *name;  /* in the job, and so in SQL */
    const char *label; /* in the source; NULL if that is the name */
    size_t position;   /* in a file's row, from 1 */
    const char *type;  /* as an output schema gives it; NULL if it is not known */
    const char *format, *locale;
    const char *caveat; /* what the tool does to it and xmlenrich does not; may be NULL */
    bool trimmed;
    bool is_distance; /* it is in no source: a fuzzy match fills it */
} Field;

typedef VECTOR(Field) Fields;

typedef enum { FEED_ABSENT, FEED_FILE, FEED_ROWS, FEED_SQL } FeedKind;

/* How a file's header, the last of the rows that are skipped, bears on where a field is. */
typedef enum { HEADER_IGNORED, HEADER_PLACES, HEADER_LABELS } HeaderUse;

typedef struct {
    const char *name; /* of its step, stage or table */
    FeedKind kind;
    Fields fields; /* none if they are not known */
    Names notes;   /* what cannot be carried over */

    Names files;                              /* templates */
    const char *separator, *quote, *encoding; /* templates; the quote may be empty */
    size_t skip_rows;
    HeaderUse header;
    const char *text;       /* a template: the rows, or the query */
    const char *connection; /* its name */
} Feed;

/* "number", "date" or "string", for what one of the tools calls a type. */
const char *type_named(const char *word);
KeyType field_type(const Field *field);

static inline const char *field_label(const Field *field) {
    return or_else(field->label, field->name);
}

/* By name, or else ignoring case; NULL if there is none. */
Field *fields_find(Fields fields, const char *name);

/* Fails if the feed's fields are known and this is not among them. */
Field feed_field(ImportContext *import, const Feed *feed, const char *name, Place place);

/* The template that stands for exactly `text`. */
const char *template_quote(ImportContext *import, const char *text);

/* Makes the feed absent, because of `reason`, which follows "it". */
void feed_give_up(ImportContext *import, Feed *feed, const char *reason);

/* Adds a file, given as a path or URL of any system, or gives up if it is not a local one. */
void feed_add_file(ImportContext *import, Feed *feed, const char *url);

/* Gives up unless the separator and the quote are ones that a configuration can have. */
void feed_check_dialect(ImportContext *import, Feed *feed);

/* Makes it a query. `address` says where the database is, and may be NULL. */
void feed_use_query(ImportContext *import, Feed *feed, const char *query, const char *connection,
                    const char *address, bool encrypted);

/* The name of the property that stands for an absent feed. */
const char *feed_property(ImportContext *import, const Feed *feed);

/* A job's lookups, in terms that belong to no tool. Readers fill it, and a configuration or SQL is
 * written from it. */
#pragma once

#include "import/feed.h"

#include <stdint.h>

/* A column's `table` is MAIN (the main input), a lookup's `number`, or UNKNOWN_TABLE. */
enum { MAIN = 0 };
#define UNKNOWN_TABLE SIZE_MAX

typedef struct JobColumn {
    const char *name;       /* in the stream */
    const char *first_name; /* before a later step renamed it, which its attribute keeps; or NULL */
    struct JobColumn *replaces; /* the column whose value it overwrites; may be NULL */
    const char *constant;       /* the XPath of a key that no document has; may be NULL */
    size_t table;
    Field field;                   /* in that table */
    const char *fallback;          /* the value on a miss; may be NULL */
    const char *fallback_template; /* if not NULL, a configuration has it in place of `fallback` */
    bool is_key;                   /* a table's key, which only repeats the main input's */
    bool needed;                   /* the column is written even if it leaves the stream */
    bool is_element;               /* the configuration writes the column as an element */
    const char *attribute;         /* its name in a document, once that has been chosen */
} JobColumn;

/* The columns of rows at some point in a job. */
typedef struct {
    VECTOR(JobColumn *) columns;
    bool open; /* there may be more columns than are known */
} JobStream;

typedef struct {
    JobColumn *from;
    Field field, end; /* for a range, `field` is the start; otherwise `end` has no name */
    bool start_included, end_included;
    const char *pattern; /* what is taken of the document's text; may be NULL */
    bool caseless;
    bool converted; /* the main input has it as text, but it is compared as a number */
} JobKey;

typedef struct {
    const char *name;
    Place place;
    size_t number;        /* its position in Job.lookups, from 1 */
    size_t first_of_step; /* the number of the first lookup of the same step */
    Feed feed;
    VECTOR(JobKey) keys;
    OnMultiple on_multiple; /* under MULTIPLE_ALL, the record is repeated for each row */
    /* A template. If it is not NULL, MULTIPLE_ALL joins the rows' values instead. */
    const char *value_separator;
    bool matches_empty;     /* an empty key finds the rows that have one */
    bool has_unique_ranges; /* the tool loads only the first of the rows with the same bounds */
    Names unsettled;        /* see job_unsettle */
    OnMiss on_miss;
    Pairs settings; /* more elements for a configuration, as templates */
    VECTOR(const struct Comparison *) conditions;
    bool takes_all;      /* its columns are not known, and all are wanted */
    const char *not_sql; /* what SQL cannot express; may be NULL */
} JobLookup;

typedef VECTOR(JobLookup *) JobLookups;

typedef struct {
    ImportContext *import;
    Feed input;
    JobLookups lookups;
    VECTOR(JobColumn *) columns; /* every column made so far */
    JobStream stream;            /* after the lookups so far */
    Pairs defaults;              /* of properties, as templates */
    Names secrets;               /* properties whose values the job holds encrypted */
} Job;

/* Sets the main input, which the first lookup receives. Later calls do nothing. */
void job_use_input(Job *job, Feed feed);

JobLookup *job_add_lookup(Job *job, const char *name, Place place, Feed feed);

/* Says that the lookup's result would differ from the job's, and what the user can do. The text is
 * a warning, and keeps the configuration from running until the user has deleted it there. */
__attribute__((format(printf, 3, 4))) void job_unsettle(const Job *job, JobLookup *lookup,
                                                        const char *format, ...);

/* A new column, in no stream yet. */
JobColumn *job_new_column(Job *job, size_t table, Field field);

/* A stream with a new column for each field. It is open if `fields` is empty. */
JobStream job_new_stream(Job *job, size_t table, Fields fields);

/* Finds a column by its exact name, or else ignoring case; NULL if there is none. */
JobColumn *stream_find(const JobStream *stream, const char *name);

bool stream_has(const JobStream *stream, const JobColumn *column);

/* The table to assume for a column that the job's stream is not known to have. */
size_t job_default_table(const Job *job);

/* The column called `name` in the job's stream; a new column if the stream has none. */
JobColumn *job_column(Job *job, const char *name);

/* The column itself if it has this name, or else a copy that does. */
JobColumn *job_renamed(Job *job, JobColumn *column, const char *name);

/* Adds an exact key. If the type of `field` is not known, the key has the type of `from`. */
JobKey *job_add_key(Job *job, JobLookup *lookup, JobColumn *from, Field field);

/* Makes every row of a query match every record. Returns what the query must select for that. */
const char *job_join_every_row(Job *job, JobLookup *lookup);

/* Adds to the job's stream all the lookup's fields but its keys. */
void job_add_values(Job *job, JobLookup *lookup);

/* Returns `name`, with the suffix _ref<table> if `taken` has it, and adds the result to `taken`. */
const char *unique_name(ImportContext *import, Names *taken, const char *name, size_t table,
                        bool caseless);

/* A job's lookups, in terms that belong to no tool. Readers fill it, and a configuration or SQL is
 * written from it. */
#pragma once

#include "import/feed.h"

#include <stdint.h>

/* Which table a column is from: the main input, or else the lookup of this number, from 1. */
enum { MAIN = 0 };
#define UNPLACED SIZE_MAX

typedef struct {
    const char *name; /* in the stream */
    size_t table;
    Field field;           /* in that table */
    const char *fallback;  /* the value on a miss; may be NULL */
    bool is_key;           /* a table's key, which only repeats the main input's */
    bool needed;           /* it is written even if it leaves the stream */
    bool is_element;       /* a configuration writes it as one */
    const char *attribute; /* its name in a document, once that has been chosen */
} JobColumn;

/* The columns of rows at some point in a job. */
typedef struct {
    VECTOR(JobColumn *) columns;
    bool open; /* there may be more */
} JobStream;

typedef struct {
    JobColumn *from;
    Field field, end; /* for a range, `field` is the start; otherwise `end` has no name */
    bool start_included, end_included;
    bool caseless;
    bool converted; /* the main input has it as text, but it is compared as a number */
} JobKey;

typedef struct {
    const char *name;
    Place place;
    size_t number;
    Feed feed;
    VECTOR(JobKey) keys;
    OnMultiple on_multiple;
    OnMiss on_miss;
    Pairs settings;      /* more elements for a configuration, as templates */
    Pairs conditions;    /* a column, and the text that it must equal */
    bool takes_all;      /* its columns are not known, and all are wanted */
    const char *not_sql; /* what SQL cannot express; may be NULL */
} JobLookup;

typedef struct {
    ImportContext *import;
    Feed input;
    VECTOR(JobLookup *) lookups;
    VECTOR(JobColumn *) columns; /* all that there have been */
    JobStream stream;            /* after the lookups so far */
    Pairs defaults;              /* of properties, as plain text */
    Names secrets;               /* properties whose values the job holds encrypted */
} Job;

/* Says what the first lookup receives. Later calls do nothing. */
void job_use_input(Job *job, Feed feed);

JobLookup *job_add_lookup(Job *job, const char *name, Place place, Feed feed);

/* A new column, in no stream yet. */
JobColumn *job_new_column(Job *job, size_t table, Field field);

/* The first of that name, or else ignoring case; NULL if there is none. */
JobColumn *stream_find(const JobStream *stream, const char *name);

/* Whose a column is that the job's stream is not known to have. */
size_t job_owner_of_unknown(const Job *job);

/* The column of that name in the job's stream, known or not. */
JobColumn *job_column(Job *job, const char *name);

/* The column itself if it has this name, or else a copy that does. */
JobColumn *job_renamed(Job *job, JobColumn *column, const char *name);

/* Adds an exact key. One whose type is not known takes that of `from`. */
JobKey *job_add_key(Job *job, JobLookup *lookup, JobColumn *from, Field field);

/* Adds to the job's stream all the lookup's fields but its keys. */
void job_add_values(Job *job, JobLookup *lookup);

/* `name` if it is not among `taken`, or else with _refN after it; and it is added to them. */
const char *name_apart(ImportContext *import, Names *taken, const char *name, size_t table,
                       bool caseless);

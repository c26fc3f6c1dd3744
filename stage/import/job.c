#include "import/job.h"

#include "import/feed_fields.h"

#include <stdarg.h>
#include <stdio.h>

/* Far beyond any real job. Finding a column takes time in proportion to how many there are. */
enum { MAX_COLUMNS = 20000 };

void job_use_input(Job *job, Feed feed) {
    if (job->input.name)
        return;
    fields_complete(job->import, &feed);
    job->input = feed;
    job->stream = job_new_stream(job, MAIN, feed.fields);
}

JobLookup *job_add_lookup(Job *job, const char *name, Place place, Feed feed) {
    ImportContext *import = job->import;
    fields_complete(import, &feed);
    JobLookup *lookup = import_alloc(import, sizeof *lookup);
    *lookup = (JobLookup){name, place, job->lookups.count + 1, .feed = feed};
    ADD(import, job->lookups, lookup);
    FOR_EACH (text, feed.unsettled)
        job_unsettle(job, lookup, "%s", *text);
    return lookup;
}

void job_unsettle(const Job *job, JobLookup *lookup, const char *format, ...) {
    Error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    if (names_have(lookup->unsettled, note.message))
        return;
    ADD(job->import, lookup->unsettled, import_copy(job->import, slice_of(note.message)));
    NOTE(job->import, lookup->place, "%s", note.message);
}

JobColumn *job_new_column(Job *job, size_t table, Field field) {
    if (job->columns.count == MAX_COLUMNS)
        REFUSE(job->import, (Place){.file = job->import->request->job},
               "the lookups have more than %d columns; take one at a time with --step",
               MAX_COLUMNS);
    JobColumn *column = import_alloc(job->import, sizeof *column);
    *column = (JobColumn){field.name, .table = table, .field = field};
    ADD(job->import, job->columns, column);
    return column;
}

JobStream job_new_stream(Job *job, size_t table, Fields fields) {
    JobStream stream = {.open = fields.count == 0};
    FOR_EACH (field, fields)
        ADD(job->import, stream.columns, job_new_column(job, table, *field));
    return stream;
}

JobColumn *stream_find(const JobStream *stream, const char *name) {
    JobColumn *near = NULL;
    FOR_EACH (column, stream->columns) {
        if (same((*column)->name, name))
            return *column;
        if (!near && same_caseless((*column)->name, name))
            near = *column;
    }
    return near;
}

bool stream_has(const JobStream *stream, const JobColumn *column) {
    FOR_EACH (each, stream->columns)
        if (*each == column)
            return true;
    return false;
}

size_t job_default_table(const Job *job) {
    FOR_EACH (lookup, job->lookups)
        if ((*lookup)->takes_all)
            return UNKNOWN_TABLE;
    return MAIN;
}

JobColumn *job_column(Job *job, const char *name) {
    JobColumn *column = stream_find(&job->stream, name);
    if (column)
        return column;
    size_t table = job_default_table(job);
    column = job_new_column(job, table, (Field){.name = name});
    if (job->stream.open && table == MAIN)
        ADD(job->import, job->stream.columns, column);
    return column;
}

JobColumn *job_renamed(Job *job, JobColumn *column, const char *name) {
    if (same(column->name, name))
        return column;
    JobColumn *copy = job_new_column(job, column->table, column->field);
    copy->name = name;
    copy->fallback = column->fallback;
    copy->fallback_template = column->fallback_template;
    return copy;
}

JobKey *job_add_key(Job *job, JobLookup *lookup, JobColumn *from, Field field) {
    field.type = field.type ? field.type : from->field.type;
    from->needed = true;
    ADD(job->import, lookup->keys, (JobKey){from, .field = field});
    return &VECTOR_LAST(lookup->keys);
}

const char *job_join_every_row(Job *job, JobLookup *lookup) {
    Field field = {.name = "every_row"};
    job_add_key(job, lookup, job_new_column(job, MAIN, field), field)->from->constant = "'all'";
    lookup->not_sql = "its lack of a key";
    return "'all' AS every_row";
}

static bool is_key(const JobLookup *lookup, const Field *field) {
    FOR_EACH (key, lookup->keys)
        if (same_caseless(key->field.name, field->name) ||
            same_caseless(key->end.name, field->name))
            return true;
    return false;
}

void job_add_values(Job *job, JobLookup *lookup) {
    lookup->takes_all = lookup->feed.fields.count == 0;
    FOR_EACH (field, lookup->feed.fields)
        if (!is_key(lookup, field))
            ADD(job->import, job->stream.columns, job_new_column(job, lookup->number, *field));
}

static bool is_taken(const Names *taken, const char *name, bool caseless) {
    FOR_EACH (other, *taken)
        if (caseless ? same_caseless(*other, name) : same(*other, name))
            return true;
    return false;
}

const char *unique_name(ImportContext *import, Names *taken, const char *name, size_t table,
                        bool caseless) {
    if (is_taken(taken, name, caseless))
        name = import_format(import, "%s_ref%zu", name, table);
    if (is_taken(taken, name, caseless))
        name = import_format(import, "%s_%zu", name, taken->count + 1);
    ADD(import, *taken, name);
    return name;
}

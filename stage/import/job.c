#include "import/job.h"

#include "import/feed_schema.h"

/* Far beyond any real job. Finding a column takes time in proportion to how many there are. */
enum { MOST_COLUMNS = 20000 };

void job_use_input(Job *job, Feed feed) {
    if (job->input.name)
        return;
    schema_complete(job->work, &feed);
    job->input = feed;
    job->stream.open = feed.fields.count == 0;
    FOR_EACH (field, feed.fields)
        ADD(job->work, job->stream.columns, job_new_column(job, MAIN, *field));
}

JobLookup *job_add_lookup(Job *job, const char *name, Place place, Feed feed) {
    Work *work = job->work;
    schema_complete(work, &feed);
    JobLookup *lookup = work_take(work, sizeof *lookup);
    *lookup = (JobLookup){name, place, job->lookups.count + 1, .feed = feed};
    ADD(work, job->lookups, lookup);
    return lookup;
}

Column *job_new_column(Job *job, size_t table, Field field) {
    if (job->columns.count == MOST_COLUMNS)
        REFUSE(job->work, (Place){.file = job->work->request->job},
               "the lookups have more than %d columns; take one at a time with --step",
               MOST_COLUMNS);
    Column *column = work_take(job->work, sizeof *column);
    *column = (Column){field.name, table, .field = field};
    ADD(job->work, job->columns, column);
    return column;
}

Column *stream_find(const Stream *stream, const char *name) {
    Column *near = NULL;
    FOR_EACH (column, stream->columns) {
        if (same((*column)->name, name))
            return *column;
        if (!near && same_caseless((*column)->name, name))
            near = *column;
    }
    return near;
}

size_t job_owner_of_unknown(const Job *job) {
    FOR_EACH (lookup, job->lookups)
        if ((*lookup)->takes_all)
            return UNPLACED;
    return MAIN;
}

Column *job_column(Job *job, const char *name) {
    Column *column = stream_find(&job->stream, name);
    if (column)
        return column;
    size_t table = job_owner_of_unknown(job);
    column = job_new_column(job, table, (Field){.name = name});
    if (job->stream.open && table == MAIN)
        ADD(job->work, job->stream.columns, column);
    return column;
}

Column *job_renamed(Job *job, Column *column, const char *name) {
    if (same(column->name, name))
        return column;
    Column *copy = job_new_column(job, column->table, column->field);
    copy->name = name;
    copy->fallback = column->fallback;
    return copy;
}

JobKey *job_add_key(Job *job, JobLookup *lookup, Column *from, Field field) {
    field.type = field.type ? field.type : from->field.type;
    from->needed = true;
    ADD(job->work, lookup->keys, (JobKey){from, .field = field});
    return &VECTOR_LAST(lookup->keys);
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
            ADD(job->work, job->stream.columns, job_new_column(job, lookup->number, *field));
}

static bool is_taken(const Names *taken, const char *name, bool caseless) {
    FOR_EACH (other, *taken)
        if (caseless ? same_caseless(*other, name) : same(*other, name))
            return true;
    return false;
}

const char *name_apart(Work *work, Names *taken, const char *name, size_t table, bool caseless) {
    if (is_taken(taken, name, caseless))
        name = work_format(work, "%s_ref%zu", name, table);
    if (is_taken(taken, name, caseless))
        name = work_format(work, "%s_%zu", name, taken->count + 1);
    ADD(work, *taken, name);
    return name;
}

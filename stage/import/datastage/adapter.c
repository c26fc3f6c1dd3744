#include "import/datastage/adapter.h"

typedef struct {
    Job *job;
    JobStream in;
    size_t table;
    Place place;
    JobStream assigned;
    JobStream replaced; /* the source of each column in `assigned` */
    Names kept, dropped;
} Adapter;

void adapter_read_type(Tokens declaration, Field *field) {
    size_t at = is_one_of(osh_at(declaration, 0, TOKEN_WORD), "nullable not_nullable");
    const char *type = osh_at(declaration, at, TOKEN_WORD),
               *size = osh_at(declaration, at + 1, '[');
    if (!type)
        return;
    field->type = type_named(type);
    /* A string of fixed length is padded, and compares without its padding. */
    field->trimmed = field_type(field) == KEY_TEXT && size && *size >= '1' && *size <= '9';
}

static JobColumn *source_named(Adapter *adapter, const char *name) {
    JobColumn *column = stream_find(&adapter->in, name);
    if (column)
        return column;
    if (!adapter->in.open)
        REFUSE(adapter->job->import, adapter->place,
               "the link names the column '%s', which does not reach it; check --schema and -D",
               name);
    column = job_new_column(adapter->job, adapter->table, (Field){.name = name});
    ADD(adapter->job->import, adapter->in.columns, column);
    return column;
}

/* NAME[:TYPE][=SOURCE], where the source may be in a conversion such as f[x](SOURCE). */
typedef struct {
    const char *name, *source;
    const char *conversion; /* may be NULL */
    Tokens declaration;
} Assignment;

typedef struct {
    VECTOR(Assignment) assignments;
    Names kept, dropped;
} Clauses;

static Assignment read_assignment(ImportContext *import, Tokens clause, Place place) {
    Assignment assignment = {.declaration = osh_take(&clause, '=')};
    assignment.name = osh_at(osh_take(&assignment.declaration, ':'), 0, TOKEN_WORD);
    assignment.source = or_else(osh_at(clause, 0, TOKEN_WORD), assignment.name);
    const char *arguments = osh_at(clause, clause.count - 1, '(');
    if (arguments) {
        assignment.conversion = assignment.source;
        assignment.source = osh_at(osh_tokens(import, arguments, place), 0, TOKEN_WORD);
    }
    if (!assignment.name || !assignment.source)
        REFUSE(import, place, "a link's view or modify has a clause with no column's name");
    return assignment;
}

static Clauses read_clauses(ImportContext *import, const char *text, Place place) {
    Clauses clauses = {0};
    for (Tokens tokens = osh_tokens(import, text, place); tokens.count;) {
        Tokens clause = osh_take(&tokens, ';');
        const char *word = osh_at(clause, 0, TOKEN_WORD);
        bool listing = is_one_of(word, "keep drop") && osh_at(clause, 1, TOKEN_WORD);
        for (size_t i = 1; listing && i < clause.count; i++)
            if (clause.items[i].kind == TOKEN_WORD)
                ADD(import, *(is_one_of(word, "keep") ? &clauses.kept : &clauses.dropped),
                    clause.items[i].text);
        if (!listing && clause.count && !(clause.count == 1 && is_one_of(word, "nowarn keep")))
            ADD(import, clauses.assignments, read_assignment(import, clause, place));
    }
    return clauses;
}

/* The clauses of each view and modify on a link, in order. */
typedef VECTOR(Clauses) LinkClauses;

static LinkClauses read_link(ImportContext *import, const Link *link) {
    LinkClauses all = {0};
    Tokens tokens = osh_tokens(import, link->adapter, link->place);
    for (size_t i = 1; i < tokens.count; i++)
        if (osh_at(tokens, i, '(') && is_one_of(osh_at(tokens, i - 1, TOKEN_WORD), "view modify"))
            ADD(import, all, read_clauses(import, tokens.items[i].text, link->place));
    return all;
}

static void assign(Adapter *adapter, const Assignment *assignment) {
    ImportContext *import = adapter->job->import;
    JobColumn *from = source_named(adapter, assignment->source);
    JobColumn *to = job_renamed(adapter->job, from, assignment->name);
    adapter_read_type(assignment->declaration, &to->field);
    if (assignment->conversion) {
        to->field.caveat = import_format(import, CONVERSION " %s", assignment->conversion);
        to->field.caveat_cells = 0;
    }
    ADD(import, adapter->assigned.columns, to);
    ADD(import, adapter->replaced.columns, from);
}

/* A name that is kept again means the next table's column of that name. */
static JobColumn *kept_column(Adapter *adapter, const JobStream *out, const char *name) {
    JobColumn *column = stream_find(&adapter->assigned, name);
    if (!column || !same(column->name, name))
        column = source_named(adapter, name);
    FOR_EACH (other, adapter->in.columns)
        if (stream_has(out, column) && same((*other)->field.name, name))
            column = *other;
    return column;
}

static JobStream keep_listed(Adapter *adapter) {
    ImportContext *import = adapter->job->import;
    JobStream out = {0};
    FOR_EACH (column, adapter->assigned.columns)
        if (!names_have(adapter->kept, (*column)->name))
            ADD(import, out.columns, *column);
    FOR_EACH (name, adapter->kept) {
        JobColumn *column = kept_column(adapter, &out, *name);
        column->is_key = false;
        if (!stream_has(&out, column))
            ADD(import, out.columns, column);
    }
    return out;
}

static JobStream keep_all(const Adapter *adapter) {
    ImportContext *import = adapter->job->import;
    JobStream out = {.open = adapter->in.open};
    FOR_EACH (column, adapter->in.columns) {
        for (size_t i = 0; i < adapter->replaced.columns.count; i++)
            if (adapter->replaced.columns.items[i] == *column)
                ADD(import, out.columns, adapter->assigned.columns.items[i]);
        const JobColumn *namesake = stream_find(&adapter->assigned, (*column)->name);
        if (!stream_has(&adapter->replaced, *column) &&
            !names_have(adapter->dropped, (*column)->name) &&
            !(namesake && same(namesake->name, (*column)->name)))
            ADD(import, out.columns, *column);
    }
    return out;
}

JobStream adapter_apply(Job *job, JobStream stream, const Link *link, size_t table) {
    LinkClauses all = read_link(job->import, link);
    FOR_EACH (clauses, all) {
        Adapter adapter = {
            job, stream, table, link->place, .kept = clauses->kept, clauses->dropped};
        /* With no capacity, ADD copies the vector, and so leaves the caller's stream as it is. */
        adapter.in.columns.capacity = 0;
        FOR_EACH (assignment, clauses->assignments)
            assign(&adapter, assignment);
        stream = adapter.kept.count ? keep_listed(&adapter) : keep_all(&adapter);
    }
    return stream;
}

void adapter_find_changes(ImportContext *import, const Link *link, Names *changes) {
    LinkClauses all = read_link(import, link);
    FOR_EACH (clauses, all)
        FOR_EACH (assignment, clauses->assignments)
            if (assignment->conversion || !same(assignment->name, assignment->source))
                ADD(import, *changes, assignment->name);
}

bool adapter_forbids_null(ImportContext *import, const Link *link, const char *column) {
    LinkClauses all = read_link(import, link);
    FOR_EACH (clauses, all)
        FOR_EACH (assignment, clauses->assignments)
            if (same(assignment->name, column) &&
                same(osh_at(assignment->declaration, 0, TOKEN_WORD), "not_nullable"))
                return true;
    return false;
}

bool adapter_transfer(Job *job, JobStream *columns, const char *text, const JobLookup *lookup) {
    Names words = import_split(job->import, text, " \t\n,;");
    Adapter adapter = {job, *columns, lookup->number, .place = lookup->place};
    bool understood = true;
    for (size_t i = 0; i < words.count; i++) {
        if (i + 2 < words.count && is_one_of(words.items[i + 1], "as")) {
            assign(&adapter, &(Assignment){words.items[i + 2], .source = words.items[i]});
            i += 2;
        } else {
            understood &= is_one_of(words.items[i], "transfer* transfer * renames rename");
        }
    }
    *columns = keep_all(&adapter);
    return understood;
}

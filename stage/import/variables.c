#include "import/variables.h"

/* Far beyond any real job, but defaults that each name the next several times soon get there. */
enum { MAX_NESTING = 64, MAX_REPLACEMENTS = 10000, MAX_GROWTH = 1 << 20 };

typedef enum { FILL_ALL, FILL_FROM_DEFAULTS, FILL_UNNEST } FillMode;

typedef struct {
    const Job *job;
    FillMode mode;
    Names open; /* the properties being filled in, one of which a default may name again */
    size_t replacements, growth;
    bool incomplete;
    Buffer *out;
} Filler;

static void add_filled(Filler *filler, const char *text);

static void add_property(Filler *filler, const char *name) {
    const Job *job = filler->job;
    ImportContext *import = job->import;
    const char *given = pairs_find(&import->options->properties, slice_of(name));
    const char *value = given ? given : pairs_find(&job->defaults, slice_of(name));
    if (same(name, "$") && filler->mode != FILL_UNNEST) {
        buffer_add_byte(filler->out, '$');
        return;
    }
    if (!value || names_have(filler->open, name) || (given && filler->mode != FILL_ALL) ||
        (filler->mode == FILL_UNNEST && job_default(job, name))) {
        buffer_format(filler->out, "${%s}", name);
        filler->incomplete = true;
        return;
    }
    filler->growth += strlen(value);
    if (filler->open.count == MAX_NESTING || ++filler->replacements > MAX_REPLACEMENTS ||
        filler->growth > MAX_GROWTH)
        REFUSE(import, (Place){.file = import->request->job},
               "the default of ${%s} is too long or too deeply nested; give its value with -D",
               filler->open.count ? filler->open.items[0] : name);
    ADD(import, filler->open, name);
    add_filled(filler, value);
    filler->open.count--;
}

static void add_filled(Filler *filler, const char *text) {
    for (const char *open, *close; (open = strstr(text, "${")) && (close = strchr(open, '}'));
         text = close + 1) {
        buffer_add(filler->out, slice_between(text, open));
        add_property(filler, import_copy(filler->job->import, slice_between(open + 2, close)));
    }
    buffer_add_text(filler->out, text);
}

static const char *fill(const Job *job, FillMode mode, const char *template, bool *incomplete) {
    if (!strstr(template, "${"))
        return template;
    Filler filler = {job, mode, .out = import_buffer(job->import)};
    add_filled(&filler, template);
    *incomplete = filler.incomplete;
    return import_text(job->import, filler.out);
}

const char *job_fill(const Job *job, const char *template) {
    return fill(job, FILL_ALL, template, &(bool){false});
}

const char *job_default(const Job *job, const char *name) {
    const char *value = pairs_find(&job->defaults, slice_of(name));
    bool incomplete = false;
    value = value ? fill(job, FILL_FROM_DEFAULTS, value, &incomplete) : NULL;
    return incomplete || (value && strstr(value, "${")) ? NULL : value;
}

const char *job_unnest(const Job *job, const char *template) {
    return fill(job, FILL_UNNEST, template, &(bool){false});
}

void job_set_fallback(const Job *job, JobColumn *column, const char *template) {
    column->fallback_template = template;
    column->fallback = job_fill(job, template);
}

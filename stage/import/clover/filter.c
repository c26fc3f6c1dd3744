#include "import/clover/filter.h"

#include "import/clover/clover_table.h"
#include "import/clover/expression.h"

typedef struct {
    JobColumn *value, *bound;
    bool included;
} Bound;

typedef struct {
    Job *job;
    const JobLookup *lookup;
    Interpreter interpreter;
    Bound start, end;
} Filter;

static JobColumn *column_at(const Filter *filter, CodeTokens tokens) {
    CodeValue value = tokens.count == 1
                          ? expression_field(&filter->interpreter, tokens.items[0], "in")
                          : (CodeValue){0};
    return value.kind == VALUE_FIELD ? stream_find(&filter->job->stream, value.text) : NULL;
}

static bool is_looked_up(const Filter *filter, const JobColumn *column) {
    return column && column->table == filter->lookup->number;
}

/* Reads a comparison, perhaps after a test that lets a null bound pass. */
static bool read_bound(Filter *filter, CodeTokens term) {
    CodeTokens parts[3], test = code_without_brackets(code_take(&term, "|| or OR"));
    JobColumn *optional = NULL;
    if (term.count &&
        (code_match(test, "isnull ( @ )", parts) || code_match(test, "@ == null", parts)))
        optional = column_at(filter, parts[0]);
    if (term.count && !optional)
        return false;
    test = term.count ? code_without_brackets(term) : test;
    if (!code_match(test, "@ @ @", parts) || !code_is(test, 1, "< <= =< > >= =>"))
        return false;
    JobColumn *left = column_at(filter, parts[0]), *right = column_at(filter, parts[2]);
    bool swapped = is_looked_up(filter, left);
    Bound bound = {swapped ? right : left, swapped ? left : right, !code_is(test, 1, "< >")};
    Bound *side = code_is(test, 1, "> >= =>") != swapped ? &filter->start : &filter->end;
    if (!bound.value || is_looked_up(filter, bound.value) || !is_looked_up(filter, bound.bound) ||
        (optional && optional != bound.bound) || side->value)
        return false;
    *side = bound;
    return true;
}

static bool read_range(Filter *filter, CodeTokens tokens) {
    tokens = code_without_brackets(tokens);
    bool plain = code_find(tokens, "|| or OR") == tokens.count;
    while (plain && tokens.count)
        plain = read_bound(filter, code_without_brackets(code_take(&tokens, "&& and AND")));
    return plain && filter->start.value && filter->start.value == filter->end.value &&
           field_type(&filter->start.bound->field) != KEY_TEXT;
}

void filter_apply(const Graph *graph, const FlowStep *join, JobLookup *lookup) {
    Job *job = graph->project.job;
    const Edge *edge = graph_output(graph, join, 0);
    if (lookup->on_multiple != MULTIPLE_ALL || !edge || !edge->to ||
        !graph_is(edge->to, "EXT_FILTER"))
        return;
    InputRecord input = {0};
    Filter filter = {job, lookup,
                     .interpreter = {job->import, &(InputRecords){&input, 1, 1}, .port_count = 1}};
    CodeTokens tokens = component_of(edge->to)->code.tokens;
    bool chooses = false;
    for (size_t i = 0; i < tokens.count; i++)
        chooses |= is_looked_up(&filter, column_at(&filter, code_part(tokens, i, i + 1)));
    if (!chooses)
        return;
    if (lookup->on_miss != MISS_DROP || lookup->not_sql || graph_output(graph, edge->to, 1) ||
        !read_range(&filter, tokens)) {
        job_unsettle(job, lookup,
                     "'%s' chooses among the rows that '%s' finds, and is not carried over: %s",
                     edge->to->name, join->name, code_shown(job->import, tokens));
        return;
    }
    JobKey *key = job_add_key(job, lookup, filter.start.value, filter.start.bound->field);
    table_set_range(job, lookup, key, filter.end.bound->field, filter.start.included,
                    filter.end.included);
    edge->to->role = STEP_PASSES;
}

#include "import/datastage/datastage_feed.h"

#include "import/datastage/adapter.h"

enum { MOST_PASSED = 100 };

static const Link *output_named(const OshStage *stage, const char *name) {
    FOR_EACH (link, stage->outputs)
        if (same(link->name, name))
            return link;
    return NULL;
}

const OshStage *datastage_producer(const DsxJob *script, const char *link) {
    FOR_EACH (stage, script->stages)
        if (output_named(stage, link))
            return stage;
    return NULL;
}

bool datastage_passes(const OshStage *stage) {
    return stage->inputs.count == 1 &&
           is_one_of(stage->operation, "copy entire same hash modulus roundrobin random buffer");
}

/* A job's parameter is [&"name"]. */
static const char *template_of(Work *work, const char *text) {
    Buffer *out = work_buffer(work);
    text = template_quote(work, text);
    for (const char *open, *close;
         (open = strstr(text, "[&\"")) && (close = strstr(open + 3, "\"]")); text = close + 2)
        buffer_format(out, "%.*s${%.*s}", (int)(open - text), text, (int)(close - open - 3),
                      open + 3);
    buffer_add_text(out, text);
    return work_text(work, out);
}

/* From {name=value, ...}. */
static Pairs read_properties(Work *work, const char *text, Place place) {
    Pairs pairs = {0};
    for (Tokens tokens = osh_tokens(work, or_else(text, ""), place); tokens.count;) {
        Tokens property = osh_take(&tokens, ',');
        if (property.count)
            ADD(work, pairs,
                (Pair){property.items[0].text,
                       .value = property.count > 2 ? property.items[2].text : ""});
    }
    return pairs;
}

static const char *property(const Pairs *own, const Pairs *shared, const char *name) {
    const char *value = pairs_find(own, slice_of(name));
    return value ? value : pairs_find(shared, slice_of(name));
}

static const char *character_named(Work *work, const char *name) {
    static const char *const named[][2] = {{"tab", "\t"}, {"\\t", "\t"},    {"comma", ","},
                                           {"ws", " "},   {"double", "\""}, {"single", "'"},
                                           {"none", ""}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (same(name, named[i][0]))
            return named[i][1];
    char *end = NULL;
    long code = starts(name, "\\x")  ? strtol(name + 2, &end, 16)
                : starts(name, "\\") ? strtol(name + 1, &end, 8)
                                     : 0;
    return code > 0 && code < 0x80 && !*end ? work_format(work, "%c", (char)code)
                                            : template_of(work, name);
}

static const char *date_pattern(Work *work, const char *format) {
    static const char *const tags[][2] = {{"%yyyy", "yyyy"}, {"%yy", "yy"}, {"%mmmm", "MMMM"},
                                          {"%mmm", "MMM"},   {"%mm", "MM"}, {"%m", "M"},
                                          {"%ddd", "DDD"},   {"%dd", "dd"}, {"%d", "d"},
                                          {"%hh", "HH"},     {"%nn", "mm"}, {"%ss", "ss"}};
    format = work_replace(work, format, "T", "'T'");
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        format = work_replace(work, format, tags[i][0], tags[i][1]);
    return format;
}

static void read_field(Work *work, Feed *feed, Tokens declaration, const Pairs *shared,
                       Place place) {
    const char *name = osh_at(osh_take(&declaration, ':'), 0, TOKEN_WORD);
    Pairs own = read_properties(work, osh_at(declaration, declaration.count - 1, '{'), place);
    Field field = {or_else(name, ""), or_else(name, ""), .position = feed->fields.count + 1};
    adapter_read_type(declaration, &field);
    bool timed = false;
    FOR_EACH (token, declaration)
        timed |= same(token->text, "timestamp");
    const char *format = property(&own, shared, timed ? "timestamp_format" : "date_format");
    field.format = format && field_type(&field) == KEY_DATE ? date_pattern(work, format) : NULL;
    field.caveat = filled(property(&own, shared, "null_field")) ? "the text that stands for null"
                   : filled(property(&own, shared, "default"))  ? "the default for a bad value"
                                                                : NULL;
    const char *quote = pairs_find(&own, SLICE("quote")),
               *delimiter = pairs_find(&own, SLICE("delim"));
    if (quote && !*feed->quote)
        feed->quote = character_named(work, quote);
    if (delimiter && !same(delimiter, "end") &&
        !same(character_named(work, delimiter), feed->separator))
        feed_give_up(work, feed, "does not have one separator for all its fields");
    ADD(work, feed->fields, field);
}

static bool ends_with_line(Work *work, const Pairs *shared) {
    const char *end = or_else(pairs_find(shared, SLICE("record_delim")),
                              or_else(pairs_find(shared, SLICE("record_delim_string")), "\n"));
    end = character_named(work,
                          work_replace(work, work_replace(work, end, "\\r", "\r"), "\\n", "\n"));
    return !end[strspn(end, "\r\n")];
}

static void read_schema(Work *work, Feed *feed, const char *properties, const char *fields,
                        Place place) {
    Pairs shared = read_properties(work, properties, place);
    const char *delimiter =
        or_else(pairs_find(&shared, SLICE("delim")), pairs_find(&shared, SLICE("delim_string")));
    feed->separator = character_named(work, or_else(delimiter, "ws"));
    feed->quote = character_named(work, or_else(pairs_find(&shared, SLICE("quote")), "none"));
    feed->encoding = or_else(pairs_find(&shared, SLICE("charset")), feed->encoding);
    if (pairs_find(&shared, SLICE("record_length")) || !*feed->separator)
        feed_give_up(work, feed, "has fields of fixed width");
    if (!ends_with_line(work, &shared))
        feed_give_up(work, feed, "ends its rows with something other than a line end");
    for (Tokens tokens = osh_tokens(work, or_else(fields, ""), place); tokens.count;) {
        Tokens declaration = osh_take(&tokens, ';');
        if (declaration.count)
            read_field(work, feed, declaration, &shared, place);
    }
}

static void read_import(Work *work, Feed *feed, const OshStage *stage) {
    Tokens tokens = osh_tokens(work, stage->options, stage->place);
    feed->kind = FEED_FILE;
    feed->separator = feed->quote = "";
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = osh_at(tokens, i, TOKEN_WORD),
                   *next = i + 1 < tokens.count ? tokens.items[i + 1].text : "";
        const char *properties = osh_at(tokens, i + 1, '{');
        if (same(word, "record"))
            read_schema(work, feed, properties, osh_at(tokens, i + 1 + (properties != NULL), '('),
                        stage->place);
        else if (same(word, "-file"))
            feed_add_file(work, feed,
                          template_of(work, osh_at(tokens, i + 1, '[')
                                                ? work_format(work, "[%s]", next)
                                                : next));
        else if (same(word, "-firstLineColumnNames"))
            feed->skip_rows = 1;
        else if (is_one_of(word,
                           "-filepattern -fileset -source -sourcelist -filter -first -schemafile"))
            feed_give_up(work, feed, work_format(work, "has the option %s", word));
    }
    if (feed->fields.count == 0 && feed->skip_rows)
        feed->header = HEADER_LABELS;
    else if (feed->fields.count == 0 && feed->kind != FEED_ABSENT)
        feed_give_up(work, feed, "has neither fields nor a header");
    /* DataStage's own names for its maps are the usual ones after a prefix. */
    feed->encoding =
        work_replace(work, work_replace(work, feed->encoding, "ASCL_", ""), "MS125", "windows-125");
    feed_check_dialect(work, feed);
}

/* The text of an element in a connector's properties, which are XML inside a quoted option. */
static const char *connector_setting(Work *work, const char *options, const char *tag) {
    const char *start = strstr(options, tag), *end = start ? strstr(start, "]]><") : NULL;
    start = start ? strchr(start, '>') : NULL;
    if (!start || !end || !starts(start, "><![CDATA["))
        return NULL;
    const char *text = work_copy(work, slice_between(start + strlen("><![CDATA["), end));
    return template_of(work,
                       work_replace(work, work_replace(work, text, "\\\\'", "'"), "\\'", "'"));
}

static void read_connector(Work *work, Feed *feed, const OshStage *stage) {
    const char *query = connector_setting(work, stage->options, "<SelectStatement");
    const char *table = connector_setting(work, stage->options, "<TableName");
    if (!filled(query) && filled(table))
        query = work_format(work, "SELECT * FROM %s", table);
    if (query && strstr(query, "ORCHESTRATE."))
        feed_give_up(work, feed, "runs its query for each row; sqlQuery with ? can do that");
    else if (same(connector_setting(work, stage->options, "<ReadFromFileSelect"), "1"))
        feed_give_up(work, feed, "reads its query from a file");
    else
        feed_use_query(work, feed, query, stage->name, NULL,
                       strstr(stage->options, "<Password") != NULL);
}

/* The fields after an adapter. The columns on the way belong to no job. */
static Fields adapt(Work *work, Fields fields, const Link *link) {
    Job scratch = {.work = work};
    Stream stream = {.open = fields.count == 0};
    FOR_EACH (field, fields)
        ADD(work, stream.columns, job_new_column(&scratch, MAIN, *field));
    stream = adapter_apply(&scratch, stream, link, MAIN);
    Fields adapted = {0};
    FOR_EACH (column, stream.columns) {
        Field field = (*column)->field;
        field.label = field_label(&field);
        field.name = (*column)->name;
        ADD(work, adapted, field);
    }
    return stream.open ? (Fields){0} : adapted;
}

static Feed trace(Work *work, const DsxJob *script, const char *link, const char *name,
                  size_t depth) {
    const OshStage *stage = depth < MOST_PASSED ? datastage_producer(script, link) : NULL;
    Feed feed = {name, .encoding = or_else(script->charset, "UTF-8")};
    if (!stage)
        return feed;
    if (same(stage->operation, "import"))
        read_import(work, &feed, stage);
    else if (same(stage->operation, "pxbridge"))
        read_connector(work, &feed, stage);
    else if (datastage_passes(stage))
        feed = trace(work, script, stage->inputs.items[0].name, name, depth + 1);
    if (datastage_passes(stage))
        feed.fields = adapt(work, feed.fields, stage->inputs.items);
    feed.fields = adapt(work, feed.fields, output_named(stage, link));
    return feed;
}

/* A link is Stage:link.v, or else the path of a data set, which may hold parameters. */
static const char *source_name(Work *work, const char *link) {
    const char *dot = strrchr(link, '.'), *start = link;
    if (!strpbrk(link, "/\\]") && strchr(link, ':'))
        return work_copy(work, (Slice){link, strcspn(link, ":")});
    const char *end = dot ? dot : link + strlen(link);
    for (const char *at = link; at + 1 < end; at++)
        start = strchr("/\\]", *at) ? at + 1 : start;
    return work_copy(work, slice_between(start, end));
}

Feed datastage_feed(Work *work, const DsxJob *script, const char *link) {
    const char *rest = strchr(link, ':') ? strchr(link, ':') + 1 : "";
    Slice own = {rest, strcspn(rest, ".")};
    Feed feed = trace(work, script, link, source_name(work, link), 0);
    FOR_EACH (designed, script->links) {
        if (!same(designed->stage, feed.name) || !slice_is(own, designed->name))
            continue;
        FOR_EACH (field, feed.fields)
            if (!field->type && fields_find(designed->fields, field->name))
                field->type = fields_find(designed->fields, field->name)->type;
        feed.fields = feed.fields.count ? feed.fields : designed->fields;
    }
    return feed;
}

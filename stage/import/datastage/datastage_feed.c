#include "import/datastage/datastage_feed.h"

#include "import/datastage/adapter.h"

enum { MAX_TRACE_DEPTH = 100 };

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
static const char *template_of(ImportContext *import, const char *text) {
    Buffer *out = import_buffer(import);
    text = template_quote(import, text);
    for (const char *open, *close;
         (open = strstr(text, "[&\"")) && (close = strstr(open + 3, "\"]")); text = close + 2)
        buffer_format(out, "%.*s${%.*s}", (int)(open - text), text, (int)(close - open - 3),
                      open + 3);
    buffer_add_text(out, text);
    return import_text(import, out);
}

/* Parses the inside of {name=value, ...}. */
static Pairs read_properties(ImportContext *import, const char *text, Place place) {
    Pairs pairs = {0};
    for (Tokens tokens = osh_tokens(import, or_else(text, ""), place); tokens.count;) {
        Tokens property = osh_take(&tokens, ',');
        if (property.count)
            ADD(import, pairs,
                (Pair){property.items[0].text,
                       .value = property.count > 2 ? property.items[2].text : ""});
    }
    return pairs;
}

static const char *property(const Pairs *own, const Pairs *shared, const char *name) {
    const char *value = pairs_find(own, slice_of(name));
    return value ? value : pairs_find(shared, slice_of(name));
}

static const char *character_named(ImportContext *import, const char *name) {
    static const char *const named[][2] = {{"tab", "\t"}, {"\\t", "\t"},    {"comma", ","},
                                           {"ws", " "},   {"double", "\""}, {"single", "'"},
                                           {"none", ""}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (same(name, named[i][0]))
            return named[i][1];
    char *end = NULL;
    bool is_hex = starts(name, "\\x");
    long code = *name == '\\' ? strtol(name + 1 + is_hex, &end, is_hex ? 16 : 8) : 0;
    return code > 0 && code < 0x80 && !*end ? import_format(import, "%c", (char)code)
                                            : template_of(import, name);
}

static const char *date_pattern(ImportContext *import, const char *format) {
    static const char *const tags[][2] = {{"%yyyy", "yyyy"}, {"%yy", "yy"}, {"%mmmm", "MMMM"},
                                          {"%mmm", "MMM"},   {"%mm", "MM"}, {"%m", "M"},
                                          {"%ddd", "DDD"},   {"%dd", "dd"}, {"%d", "d"},
                                          {"%hh", "HH"},     {"%nn", "mm"}, {"%ss", "ss"}};
    format = import_replace(import, format, "T", "'T'");
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        format = import_replace(import, format, tags[i][0], tags[i][1]);
    return format;
}

static void read_field(ImportContext *import, Feed *feed, Tokens declaration, const Pairs *shared,
                       Place place) {
    const char *name = osh_at(osh_take(&declaration, ':'), 0, TOKEN_WORD);
    Pairs own = read_properties(import, osh_at(declaration, declaration.count - 1, '{'), place);
    Field field = {or_else(name, ""), or_else(name, ""), .position = feed->fields.count + 1};
    adapter_read_type(declaration, &field);
    bool timed = false;
    FOR_EACH (token, declaration)
        timed |= same(token->text, "timestamp");
    const char *format = property(&own, shared, timed ? "timestamp_format" : "date_format");
    field.format = format && field_type(&field) == KEY_DATE ? date_pattern(import, format) : NULL;
    field.null_text = property(&own, shared, "null_field");
    if (filled(field.null_text))
        field.caveat = "the text that stands for null";
    else if (filled(property(&own, shared, "default")))
        field.caveat = "the default for a bad value";
    else if (field_type(&field) == KEY_NUMBER && filled(property(&own, shared, "in_format")))
        field.caveat = "its number format";
    if (filled(field.null_text) && !strchr(field.null_text, '\\') &&
        !filled(property(&own, shared, "default")))
        field.caveat_cells = CELLS_NULL_TEXT;
    if (field_type(&field) == KEY_NUMBER && same(property(&own, shared, "decimal_separator"), ","))
        field.locale = "de";
    const char *quote = pairs_find(&own, SLICE("quote"));
    const char *delimiter = pairs_find(&own, SLICE("delim"));
    if (quote && !*feed->quote)
        feed->quote = character_named(import, quote);
    if (delimiter && !same(delimiter, "end") &&
        !same(character_named(import, delimiter), feed->separator))
        feed_give_up(import, feed, "does not have one separator for all its fields");
    ADD(import, feed->fields, field);
}

static bool ends_with_line(ImportContext *import, const Pairs *shared) {
    const char *end = or_else(pairs_find(shared, SLICE("record_delim")),
                              or_else(pairs_find(shared, SLICE("record_delim_string")), "\n"));
    end = character_named(
        import, import_replace(import, import_replace(import, end, "\\r", "\r"), "\\n", "\n"));
    return !end[strspn(end, "\r\n")];
}

static void read_schema(ImportContext *import, Feed *feed, const char *properties,
                        const char *fields, Place place) {
    Pairs shared = read_properties(import, properties, place);
    const char *delimiter =
        or_else(pairs_find(&shared, SLICE("delim")), pairs_find(&shared, SLICE("delim_string")));
    feed->separator = character_named(import, or_else(delimiter, "ws"));
    feed->quote = character_named(import, or_else(pairs_find(&shared, SLICE("quote")), "none"));
    feed->encoding = or_else(pairs_find(&shared, SLICE("charset")), feed->encoding);
    if (pairs_find(&shared, SLICE("record_length")) || !*feed->separator)
        feed_give_up(import, feed, "has fields of fixed width");
    if (!ends_with_line(import, &shared))
        feed_give_up(import, feed, "ends its rows with something other than a line end");
    for (Tokens tokens = osh_tokens(import, or_else(fields, ""), place); tokens.count;) {
        Tokens declaration = osh_take(&tokens, ';');
        if (declaration.count)
            read_field(import, feed, declaration, &shared, place);
    }
}

static void read_import(ImportContext *import, Feed *feed, const OshStage *stage) {
    Tokens tokens = osh_tokens(import, stage->options, stage->place);
    feed->kind = FEED_FILE;
    feed->separator = feed->quote = "";
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = osh_at(tokens, i, TOKEN_WORD),
                   *next = i + 1 < tokens.count ? tokens.items[i + 1].text : "";
        const char *properties = osh_at(tokens, i + 1, '{');
        if (same(word, "record"))
            read_schema(import, feed, properties, osh_at(tokens, i + 1 + (properties != NULL), '('),
                        stage->place);
        else if (same(word, "-file"))
            feed_add_file(import, feed,
                          template_of(import, osh_at(tokens, i + 1, '[')
                                                  ? import_format(import, "[%s]", next)
                                                  : next));
        else if (same(word, "-firstLineColumnNames"))
            feed->skip_rows = 1;
        else if (is_one_of(word,
                           "-filepattern -fileset -source -sourcelist -filter -first -schemafile"))
            feed_give_up(import, feed, import_format(import, "has the option %s", word));
    }
    if (feed->fields.count == 0 && feed->skip_rows)
        feed->header = HEADER_LABELS;
    else if (feed->fields.count == 0 && feed->kind != FEED_ABSENT)
        feed_give_up(import, feed, "has neither fields nor a header");
    /* DataStage's own names for its maps are the usual ones after a prefix. */
    feed->encoding = import_replace(import, import_replace(import, feed->encoding, "ASCL_", ""),
                                    "MS125", "windows-125");
    feed_check_dialect(import, feed);
}

/* The text of an element in a connector's properties, which are XML inside a quoted option. */
static const char *connector_setting(ImportContext *import, const char *options, const char *tag) {
    const char *start = strstr(options, tag), *end = start ? strstr(start, "]]><") : NULL;
    start = start ? strchr(start, '>') : NULL;
    if (!start || !end || !starts(start, "><![CDATA["))
        return NULL;
    const char *text = import_copy(import, slice_between(start + strlen("><![CDATA["), end));
    return template_of(
        import, import_replace(import, import_replace(import, text, "\\\\'", "'"), "\\'", "'"));
}

static void read_connector(ImportContext *import, Feed *feed, const OshStage *stage) {
    const char *query = connector_setting(import, stage->options, "<SelectStatement");
    const char *table = connector_setting(import, stage->options, "<TableName");
    if (!filled(query) && filled(table))
        query = import_format(import, "SELECT * FROM %s", table);
    if (query && strstr(query, "ORCHESTRATE."))
        feed_give_up(import, feed, "runs its query for each row; sqlQuery with ? can do that");
    else if (same(connector_setting(import, stage->options, "<ReadFromFileSelect"), "1"))
        feed_give_up(import, feed, "reads its query from a file");
    else
        feed_use_query(import, feed, query, stage->name, NULL,
                       strstr(stage->options, "<Password") != NULL);
}

/* The fields after the link's adapter. A scratch Job keeps these columns out of the real one. */
static Fields adapt(ImportContext *import, Fields fields, const Link *link) {
    Job scratch = {.import = import};
    JobStream stream = adapter_apply(&scratch, job_new_stream(&scratch, MAIN, fields), link, MAIN);
    Fields adapted = {0};
    FOR_EACH (column, stream.columns) {
        Field field = (*column)->field;
        field.label = field_label(&field);
        field.name = (*column)->name;
        ADD(import, adapted, field);
    }
    return stream.open ? (Fields){0} : adapted;
}

/* Follows `link` upstream, through stages that pass rows on, to the stage that reads the rows. */
static Feed trace(ImportContext *import, const DsxJob *script, const char *link, const char *name,
                  size_t depth) {
    const OshStage *stage = depth < MAX_TRACE_DEPTH ? datastage_producer(script, link) : NULL;
    Feed feed = {name, .encoding = or_else(script->charset, "UTF-8")};
    if (!stage)
        return feed;
    if (same(stage->operation, "import"))
        read_import(import, &feed, stage);
    else if (same(stage->operation, "pxbridge"))
        read_connector(import, &feed, stage);
    else if (datastage_passes(stage))
        feed = trace(import, script, stage->inputs.items[0].name, name, depth + 1);
    if (datastage_passes(stage))
        feed.fields = adapt(import, feed.fields, stage->inputs.items);
    feed.fields = adapt(import, feed.fields, output_named(stage, link));
    return feed;
}

/* A link is Stage:link.v, or else the path of a data set, which may hold parameters. */
static const char *source_name(ImportContext *import, const char *link) {
    const char *dot = strrchr(link, '.'), *start = link;
    if (!strpbrk(link, "/\\]") && strchr(link, ':'))
        return import_copy(import, (Slice){link, strcspn(link, ":")});
    const char *end = dot ? dot : link + strlen(link);
    for (const char *at = link; at + 1 < end; at++)
        start = strchr("/\\]", *at) ? at + 1 : start;
    return import_copy(import, slice_between(start, end));
}

const LinkColumns *datastage_design(ImportContext *import, const DsxJob *script, const char *link) {
    const char *rest = strchr(link, ':') ? strchr(link, ':') + 1 : "";
    const char *stage = source_name(import, link);
    FOR_EACH (designed, script->links)
        if (same(designed->stage, stage) &&
            slice_is((Slice){rest, strcspn(rest, ".")}, designed->name))
            return designed;
    return NULL;
}

bool datastage_forbids_null(ImportContext *import, const DsxJob *script, const char *link,
                            const char *column) {
    const LinkColumns *designed = datastage_design(import, script, link);
    const OshStage *stage = datastage_producer(script, link);
    return (designed && names_have(designed->required, column)) ||
           (stage && adapter_forbids_null(import, output_named(stage, link), column));
}

Feed datastage_feed(ImportContext *import, const DsxJob *script, const char *link) {
    Feed feed = trace(import, script, link, source_name(import, link), 0);
    const LinkColumns *designed = datastage_design(import, script, link);
    if (!designed)
        return feed;
    FOR_EACH (field, feed.fields)
        if (!field->type && fields_find(designed->fields, field->name))
            field->type = fields_find(designed->fields, field->name)->type;
    feed.fields = feed.fields.count ? feed.fields : designed->fields;
    return feed;
}

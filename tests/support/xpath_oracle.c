#include "support/xpath_oracle.h"

#include "parse/reader.h"
#include "support/xpath_grammar.h"

#include <libxml/xpathInternals.h>

/* Both sides list their results alike: a line for each target, with its element's number, its
 * attribute's name, and the values of its part. An empty first value is like none. */
static void add_value(Buffer *out, size_t index, Slice value) {
    if (index || value.size)
        buffer_format(out, " [%.*s]", (int)value.size, value.data);
}

typedef struct {
    Reader reader;
    Slices values;
    Buffer *out;
} Listing;

static bool list_ready(void *context) {
    Listing *listing = context;
    QueryState *state = listing->reader.selector.states;
    for (; match_queue_ready(&state->queue, 1); state->queue.taken++) {
        const Match *match = match_queue_waiting(&state->queue);
        buffer_format(listing->out, "%zu %.*s", match->element.serial,
                      SHOWN(match_queue_attribute(&state->queue, match)));
        query_state_values(state, match, 0, &listing->values);
        size_t most = state->query->parts.items->nodes == NODES_ALL ? SIZE_MAX : 1;
        for (size_t i = 0; i < smaller(most, listing->values.count); i++)
            add_value(listing->out, i, listing->values.items[i]);
        buffer_add_byte(listing->out, '\n');
    }
    match_queue_compact(&state->queue);
    return true;
}

static void list_ours(const Query *query, Slice text, size_t piece, Buffer *out) {
    Limits limits = limits_default();
    Error error;
    Document document = {.limits = &limits, .error = &error, .marker = marker_choose()};
    Listing listing = {.out = out};
    Reader *reader = &listing.reader;
    bool ok =
        reader_init(reader, &document, &query, 1, list_ready, &listing) && reader_reset(reader);
    for (; ok && text.size; text = slice_from(text, smaller(piece, text.size)))
        ok = sink_write(reader_input(reader), slice_head(text, piece));
    if (!ok || !reader_finish(reader))
        buffer_add_text(out, error.message);
    reader_free(reader);
    free(listing.values.items);
}

static void add_text_of(Buffer *out, size_t index, xmlChar *text) {
    add_value(out, index, slice_of_xml(text));
    xmlFree(text);
}

/* The brackets keep libxml2 from a short cut for simple paths, which is wrong for `.//.`. */
static xmlXPathObject *evaluate_at(xmlNode *node, const char *xpath, xmlXPathContext *context) {
    Buffer text = {0};
    buffer_format(&text, "(%s)", xpath);
    xmlXPathObject *result = xmlXPathNodeEval(node, BAD_CAST buffer_text(&text), context);
    buffer_free(&text);
    return result;
}

static size_t serial_of(xmlXPathContext *context, xmlNode *element) {
    xmlXPathObject *count =
        evaluate_at(element, "count(preceding::* | ancestor-or-self::*)", context);
    size_t serial = (size_t)count->floatval;
    xmlXPathFreeObject(count);
    return serial;
}

static void list_target(xmlXPathContext *context, const Query *query, const char *xpath,
                        xmlNode *node, Buffer *out) {
    xmlNode *element = node->type == XML_ELEMENT_NODE ? node : node->parent;
    buffer_format(out, "%zu ", serial_of(context, element));
    const xmlNs *ns = node == element ? NULL : ((xmlAttr *)node)->ns;
    if (ns)
        buffer_format(out, "%s:", (const char *)ns->prefix);
    buffer_add(out, node == element ? SLICE("") : slice_of_xml(node->name));
    const Part *part = query->parts.items;
    xmlXPathObject *result = evaluate_at(part->kind == PART_OWN ? node : element, xpath, context);
    add_text_of(out, 0, xmlXPathCastToString(result));
    for (int i = 1; part->nodes == NODES_ALL && i < xmlXPathNodeSetGetLength(result->nodesetval);
         i++)
        add_text_of(out, (size_t)i, xmlXPathCastNodeToString(result->nodesetval->nodeTab[i]));
    xmlXPathFreeObject(result);
    buffer_add_byte(out, '\n');
}

static void list_theirs(const Query *query, const char *part, Slice text, Buffer *out) {
    xmlDoc *document = xmlReadMemory(text.data, (int)text.size, NULL, NULL, 0);
    xmlXPathContext *context = xmlXPathNewContext(document);
    xmlXPathRegisterNs(context, BAD_CAST "p", BAD_CAST GRAMMAR_URI);
    xmlXPathObject *targets =
        evaluate_at((xmlNode *)document, query->targets.items->text.text, context);
    for (int i = 0; i < xmlXPathNodeSetGetLength(targets->nodesetval); i++) {
        xmlNode *node = targets->nodesetval->nodeTab[i];
        if (node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE)
            list_target(context, query, part, node, out);
    }
    xmlXPathFreeObject(targets);
    xmlXPathFreeContext(context);
    xmlFreeDoc(document);
}

typedef struct {
    Buffer target, part, document, theirs, ours;
} XpathCase;

static bool engine_agrees(XpathCase *own, bool whole_tree, size_t piece, Buffer *why) {
    Pairs namespaces = {&(Pair){.name = "p", .value = GRAMMAR_URI}, 1, 1};
    SettingList targets = {&(Setting){.text = buffer_text(&own->target)}, 1, 1};
    SettingList parts = {&(Setting){.text = buffer_text(&own->part)}, 1, 1};
    QuerySpec spec = {&targets, &parts, &namespaces, whole_tree, .all_nodes = true};
    Query query;
    Error error;
    buffer_clear(&own->ours);
    if (query_compile(&query, &spec, &error)) {
        if (whole_tree)
            list_theirs(&query, parts.items->text, buffer_slice(&own->document), &own->theirs);
        list_ours(&query, buffer_slice(&own->document), piece, &own->ours);
    } else if (!strstr(error.message, "select")) {
        buffer_add_text(&own->ours, error.message);
    }
    query_free(&query);
    bool agrees = slice_equal(buffer_slice(&own->ours), buffer_slice(&own->theirs));
    if (!agrees)
        buffer_format(why, "%s\nfrom %s\nin %s\n%s, in pieces of %zu:\n%slibxml2:\n%s",
                      targets.items->text, parts.items->text, buffer_text(&own->document),
                      whole_tree ? "a tree" : "streaming", piece, buffer_text(&own->ours),
                      buffer_text(&own->theirs));
    return agrees;
}

bool xpath_case_agrees(Dice *dice, size_t *matches, Buffer *why) {
    XpathCase own = {0};
    grammar_add_target(dice, &own.target);
    grammar_add_part(dice, &own.part);
    grammar_add_document(dice, &own.document);
    bool agrees = engine_agrees(&own, true, SIZE_MAX, why) && engine_agrees(&own, false, 1, why) &&
                  engine_agrees(&own, false, 10 + roll(dice, 100), why);
    *matches += slice_count(buffer_slice(&own.theirs), '\n');
    buffer_free(&own.target);
    buffer_free(&own.part);
    buffer_free(&own.document);
    buffer_free(&own.theirs);
    buffer_free(&own.ours);
    return agrees;
}

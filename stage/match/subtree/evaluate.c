#include "match/subtree/evaluate.h"

#include "base/dom.h"
#include "base/text.h"

#include <float.h>
#include <libxml/xpathInternals.h>
#include <math.h>
#include <stdio.h>

struct Start {
    xmlNode *node;
    size_t index; /* of the SubtreeQuery */
};

struct Selected {
    xmlNode *element, *node; /* `node` is `element`, or one of its attributes */
    size_t serial, rank;
};

void subtree_add_start(SubtreeEvaluator *subtree, size_t index) {
    subtree->tree.failed |=
        !VECTOR_ADD(subtree->starts, (struct Start){subtree->tree.current, index});
}

enum { MAX_NUMBER_SIZE = 400 };

/* Rounds to the digits that a double is sure to hold, as libxml2 does, so 0.1 + 0.2 is 0.3. Only
 * the digits and the exponent are taken from printf, whose decimal mark is the host's. */
static void spell_fraction(char *out, double number) {
    char scientific[64], digits[DBL_DIG];
    snprintf(scientific, sizeof scientific, "%.*e", DBL_DIG - 1, number);
    const char *mark = strrchr(scientific, 'e');
    long whole = strtol(mark + 1, NULL, 10) + 1, count = 0;
    for (const char *at = scientific; at < mark && count < DBL_DIG; at++)
        if (is_digit(*at))
            digits[count++] = *at;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    if (number < 0)
        *out++ = '-';
    for (long i = whole > 0 ? 0 : whole - 1; i < count || i < whole; i++) {
        if (i == whole)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    *out = '\0';
}

/* NUMBER_TEXT_FUNCTION: spells a number as XPath's string() should, with no exponent. The XPath
 * context's `userData` points to `keeps_exponents`, which asks for libxml2's spelling, as in 3e+09.
 */
static void number_text(xmlXPathParserContext *parser, int argument_count) {
    (void)argument_count;
    double number = xmlXPathPopNumber(parser);
    const bool *keeps_exponents = parser->context->userData;
    if (*keeps_exponents || !isfinite(number) || number == 0) {
        xmlXPathReturnString(parser, xmlXPathCastNumberToString(number));
        return;
    }
    char text[MAX_NUMBER_SIZE];
    bool has_no_fraction = number >= 0x1p52 || number <= -0x1p52 || number == (double)(long)number;
    if (has_no_fraction)
        snprintf(text, sizeof text, "%.0f", number);
    else
        spell_fraction(text, number);
    xmlXPathReturnString(parser, xmlStrdup(BAD_CAST text));
}

/* Gives libxml2 the value of $url or $path. The parser has refused any other name. */
static xmlXPathObject *find_variable(void *context, const xmlChar *name, const xmlChar *uri) {
    (void)uri;
    const SubtreeEvaluator *subtree = context;
    const Buffer *value = &subtree->addresses->variables[variable_named(slice_of_xml(name))];
    return xmlXPathNewCString(buffer_slice(value).data);
}

static bool compile(SubtreeEvaluator *subtree, const char *xpath) {
    xmlXPathCompExpr *compiled = VECTOR_RESERVE(subtree->compiled, 1)
                                     ? xmlXPathCtxtCompile(subtree->context, BAD_CAST xpath)
                                     : NULL;
    return compiled && VECTOR_ADD(subtree->compiled, compiled);
}

/* `compiled` has the subtree queries, then the parts, and then the parts' inputs. */
static const char *xpath_at(const Query *query, size_t index) {
    if (index < query->subtree_queries.count)
        return query->subtree_queries.items[index].xpath;
    index -= query->subtree_queries.count;
    if (index < query->parts.count)
        return query->parts.items[index].xpath;
    return query->parts.items[index - query->parts.count].inputs_xpath;
}

static bool prepare(SubtreeEvaluator *subtree) {
    const Query *query = subtree->query;
    size_t count = query->subtree_queries.count + 2 * query->parts.count;
    if (subtree->compiled.count == count)
        return true;
    xmlXPathFreeContext(subtree->context);
    subtree->context = xmlXPathNewContext(NULL);
    if (!subtree->context ||
        xmlXPathRegisterFunc(subtree->context, BAD_CAST NUMBER_TEXT_FUNCTION, number_text) != 0)
        return false;
    xmlXPathRegisterVariableLookup(subtree->context, find_variable, subtree);
    xmlXPathContextSetCache(subtree->context, 1, -1, 0);
    FOR_EACH (binding, *query->namespaces)
        if (xmlXPathRegisterNs(subtree->context, BAD_CAST binding->name, BAD_CAST binding->value))
            return false;
    for (size_t i = subtree->compiled.count; i < count; i++)
        if (!compile(subtree, xpath_at(query, i)))
            return false;
    return true;
}

static xmlXPathObject *evaluate(SubtreeEvaluator *subtree, size_t index, xmlNode *node) {
    subtree->context->doc = subtree->tree.document;
    subtree->context->node = node;
    subtree->context->userData = &subtree->keeps_exponents;
    subtree->context->contextSize = subtree->context->proximityPosition = 1;
    return xmlXPathCompiledEval(subtree->compiled.items[index], subtree->context);
}

static bool select_node(SubtreeEvaluator *subtree, xmlNode *node, TargetStats *stats) {
    if (node->type != XML_ELEMENT_NODE && node->type != XML_ATTRIBUTE_NODE)
        return true;
    xmlNode *element = node->type == XML_ELEMENT_NODE ? node : node->parent;
    size_t rank = 0;
    for (const xmlNode *before = node; node != element && before; before = before->prev)
        rank++;
    tree_node_offsets(element)->is_target = true;
    stats->matches++;
    stats->ever_matched = true;
    struct Selected selected = {element, node, .serial = tree_node_offsets(element)->element.serial,
                                .rank = rank};
    return VECTOR_ADD(subtree->selected, selected);
}

static bool select_all(SubtreeEvaluator *subtree, TargetStats *target_stats) {
    bool ok = true;
    for (size_t i = 0; ok && i < subtree->starts.count; i++) {
        struct Start start = subtree->starts.items[i];
        TargetStats *stats =
            &target_stats[subtree->query->subtree_queries.items[start.index].target];
        xmlXPathObject *result = evaluate(subtree, start.index, start.node);
        const xmlNodeSet *nodes = result ? result->nodesetval : NULL;
        ok = result != NULL;
        for (int n = 0; ok && nodes && n < nodes->nodeNr; n++)
            ok = select_node(subtree, nodes->nodeTab[n], stats);
        xmlXPathFreeObject(result);
    }
    return ok;
}

static int in_document_order(const void *left, const void *right) {
    const struct Selected *a = left, *b = right;
    return a->serial != b->serial ? (a->serial > b->serial) - (a->serial < b->serial)
                                  : (a->rank > b->rank) - (a->rank < b->rank);
}

/* Frees `text`, which is NULL if making it failed. */
static bool copy_value(MatchQueue *queue, xmlChar *text, QueuedText *value) {
    *value = match_queue_copy(queue, slice_of_xml(text));
    xmlFree(text);
    return text && !queue->copies.failed;
}

static bool share_text(SubtreeEvaluator *subtree, MatchQueue *queue, xmlNode *element,
                       QueuedText *value) {
    const NodeOffsets *own = tree_node_offsets(element);
    if (!subtree->outer || own->text_end > subtree->outer->text_end) {
        subtree->outer = own;
        subtree->outer_start = match_queue_text_end(queue);
        dom_add_text(&queue->text, element);
    }
    *value = (QueuedText){subtree->outer_start + (own->text_start - subtree->outer->text_start),
                          own->text_end - own->text_start, .in_text = true};
    return !queue->text.failed && value->start + value->size <= match_queue_text_end(queue);
}

/* Puts the attribute's name, as it is written, in the tree's scratch buffer. */
static Slice attribute_name(SubtreeEvaluator *subtree, const xmlNode *node) {
    Buffer *name = &subtree->tree.scratch;
    name->size = 0;
    if (node->type == XML_ATTRIBUTE_NODE) {
        const xmlAttr *attribute = (const xmlAttr *)node;
        if (attribute->ns)
            buffer_format(name, "%s:", (const char *)attribute->ns->prefix);
        buffer_add(name, slice_of_xml(attribute->name));
    }
    return buffer_slice(name);
}

/* The origin of `node`, which a part has reached from the element `target`. A NULL `node` stands
 * for the result of an expression, which has the target's base. */
static ValueOrigin origin_of(SubtreeEvaluator *subtree, const xmlNode *target,
                             const xmlNode *node) {
    if (!node || node->type == XML_NAMESPACE_DECL || node->type == XML_DOCUMENT_NODE)
        node = target;
    const xmlNode *element = node->type == XML_ELEMENT_NODE ? node : node->parent;
    const NodeOffsets *offsets = tree_node_offsets(element);
    size_t depth = offsets ? offsets->element.depth : 0;
    for (const xmlNode *outer = element; !offsets && outer->parent; outer = outer->parent)
        depth++;
    return addresses_origin(subtree->addresses,
                            (offsets ? offsets : tree_node_offsets(target))->xml_base, depth,
                            slice_of_xml(element->name), attribute_name(subtree, node));
}

/* The step to the attribute whose value `expr` gives, or gives the start of; or NULL. */
static const Step *find_leading_attribute(const Expr *expr) {
    while (expr->operands &&
           EXPR_CALLS(expr, "string", "normalize-space", "substring-before", "translate"))
        expr = expr->operands;
    const Step *last = expr->steps;
    while (last && last->next)
        last = last->next;
    return last && last->axis == AXIS_ATTRIBUTE ? last : NULL;
}

/* Where the values of one part of one match go. */
typedef struct {
    SubtreeEvaluator *subtree;
    MatchQueue *queue;
    const Part *part;
    const xmlNode *target;
    PartNodes *nodes;
} PartOutput;

/* Adds `text`, the value of `node` or else of the part's expression. Frees it, as copy_value does.
 */
static bool add_node(const PartOutput *out, const xmlNode *node, xmlChar *text) {
    QueuedText value;
    if (!copy_value(out->queue, text, &value) ||
        !match_queue_add_node(out->queue, out->nodes, value))
        return false;
    if (!out->subtree->query->wants_origins)
        return true;
    ValueOrigin origin = origin_of(out->subtree, out->target, node);
    /* normalize-space(@href) is still a link. */
    const Step *step = node || value.size == 0 ? NULL : find_leading_attribute(out->part->expr);
    if (step)
        origin.kind = addresses_origin(out->subtree->addresses, NULL, 1,
                                       slice_of_xml(out->target->name), step->name)
                          .kind;
    VECTOR_LAST(out->queue->nodes).origin = origin;
    return !out->subtree->tree.scratch.failed;
}

/* Adds the first node of `set` whose text differs from that of the part's one node so far. */
static bool add_other_node(const PartOutput *out, const xmlNodeSet *set) {
    const NodeValue *added = match_queue_node(out->queue, out->nodes->first);
    Slice first = text_trim(match_queue_read(out->queue, added->value));
    for (int i = 1; i < set->nodeNr; i++) {
        xmlChar *text = xmlXPathCastNodeToString(set->nodeTab[i]);
        if (!text || !slice_equal(text_trim(slice_of_xml(text)), first))
            return add_node(out, set->nodeTab[i], text);
        xmlFree(text);
    }
    return true;
}

static bool add_nodes(const PartOutput *out, xmlXPathObject *result, size_t max_size) {
    /* Casting also puts a set of nodes in the document's order. */
    xmlChar *text = xmlXPathCastToString(result);
    const xmlNodeSet *set = result->type == XPATH_NODESET ? result->nodesetval : NULL;
    if (!add_node(out, set && set->nodeNr ? set->nodeTab[0] : NULL, text))
        return false;
    if (!set || out->part->nodes == NODES_FIRST)
        return true;
    if (out->part->nodes == NODES_FIRST_AND_OTHER)
        return add_other_node(out, set);
    for (int i = 1; i < set->nodeNr && match_queue_kept_size(out->queue) <= max_size; i++)
        if (!add_node(out, set->nodeTab[i], xmlXPathCastNodeToString(set->nodeTab[i])))
            return false;
    return true;
}

/* A function such as number or substring-before gives NaN or nothing for text that has an unknown
 * entity. The part's value is then unknown too, and must not be taken for a miss. */
static xmlXPathObject *evaluate_part(SubtreeEvaluator *subtree, size_t part, xmlNode *element) {
    const Query *query = subtree->query;
    xmlXPathObject *result = evaluate(subtree, query->subtree_queries.count + part, element);
    if (!result || result->type != XPATH_STRING)
        return result;
    Slice value = slice_of_xml(result->stringval);
    if (value.size && !slice_is(value, "NaN"))
        return result;
    xmlXPathObject *inputs =
        evaluate(subtree, query->subtree_queries.count + query->parts.count + part, element);
    bool is_known = inputs && !slice_find(slice_of_xml(inputs->stringval), SLICE(UNKNOWN_TEXT));
    xmlXPathFreeObject(is_known ? inputs : result);
    return is_known ? result : inputs;
}

static bool add_values(SubtreeEvaluator *subtree, MatchQueue *queue, Match *match,
                       const struct Selected *selected, size_t max_size) {
    const Query *query = subtree->query;
    if (query->has_own_part &&
        !(selected->rank || subtree->lost_text
              ? copy_value(queue, xmlXPathCastNodeToString(selected->node), &match->own)
              : share_text(subtree, queue, selected->node, &match->own)))
        return false;
    if (query->wants_origins &&
        !VECTOR_ADD(queue->own_origins, origin_of(subtree, selected->element, selected->node)))
        return false;
    for (size_t i = 0; i < query->parts.count; i++) {
        const Part *part = &query->parts.items[i];
        if (part->kind == PART_OWN || part->kind == PART_VARIABLE)
            continue;
        xmlXPathObject *result = evaluate_part(subtree, i, selected->element);
        PartOutput out = {.subtree = subtree,
                          .queue = queue,
                          .part = part,
                          .target = selected->element,
                          .nodes = &match_queue_parts(queue, match)[i]};
        bool ok = result && add_nodes(&out, result, max_size);
        xmlXPathFreeObject(result);
        if (!ok)
            return false;
    }
    return true;
}

static bool add_match(SubtreeEvaluator *subtree, MatchQueue *queue, const struct Selected *selected,
                      size_t max_size) {
    if (subtree->query->take_node) {
        subtree->query->take_node(subtree->query->node_context, selected->node);
        return true;
    }
    Match *match = match_queue_add(queue, attribute_name(subtree, selected->node));
    if (!match)
        return false;
    const NodeOffsets *offsets = tree_node_offsets(selected->element);
    match->element = offsets->element;
    match->scope_size = match_queue_copy(queue, offsets->scope).size;
    match->text_mark = subtree->outer ? subtree->outer_start : match->text_mark;
    return !queue->copies.failed && add_values(subtree, queue, match, selected, max_size) &&
           !subtree->tree.scratch.failed;
}

static bool holds_target(xmlNode *top) {
    for (xmlNode *at = top; !tree_node_offsets(at)->is_target;) {
        xmlNode *next = xmlFirstElementChild(at);
        for (; !next && at != top; at = at->parent)
            next = xmlNextElementSibling(at);
        if (!next)
            return false;
        at = next;
    }
    return true;
}

/* What the lookup wrote into a target in an earlier run is no part of its key. */
static void remove_written_children(SubtreeEvaluator *subtree, xmlNode *target) {
    for (xmlNode *child = xmlFirstElementChild(target), *next; child; child = next) {
        next = xmlNextElementSibling(child);
        const NodeOffsets *offsets = tree_node_offsets(child);
        if (!is_outside_key(offsets->outside_key, &offsets->element) || holds_target(child))
            continue;
        xmlUnlinkNode(child);
        xmlFreeNode(child);
        subtree->lost_text = true;
    }
}

static bool find_matches(SubtreeEvaluator *subtree, MatchQueue *queue, TargetStats *target_stats,
                         size_t max_size) {
    /* Numbering makes libxml2 sort quickly, but it then puts the text that follows an element ahead
     * of that element's descendants. */
    if (!subtree->query->sees_leaves)
        xmlXPathOrderDocElems(subtree->tree.document);
    if (!prepare(subtree) || !select_all(subtree, target_stats))
        return false;
    struct Selected *all = subtree->selected.items;
    if (subtree->selected.count > 1)
        qsort(all, subtree->selected.count, sizeof *all, in_document_order);
    for (size_t i = 0; i < subtree->selected.count; i++)
        if (i == 0 || all[i].element != all[i - 1].element)
            remove_written_children(subtree, all[i].element);
    for (size_t i = 0; i < subtree->selected.count && match_queue_kept_size(queue) <= max_size; i++)
        if ((i == 0 || all[i].node != all[i - 1].node) &&
            !add_match(subtree, queue, &all[i], max_size))
            return false;
    return true;
}

bool subtree_evaluate(SubtreeEvaluator *subtree, MatchQueue *queue, TargetStats *target_stats,
                      const Limits *limits, Error *error) {
    size_t max_size = limits->of[LIMIT_HOLD] * 2 + match_queue_kept_size(queue);
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    bool ok = !subtree->tree.failed && find_matches(subtree, queue, target_stats, max_size) &&
              !capture.has_error;
    error_capture_end(&capture);
    subtree_clear(subtree);
    if (!ok)
        return error_capture_report(&capture, XMLENRICH_ERROR_DOCUMENT, NULL, error);
    return match_queue_kept_size(queue) <= max_size ||
           FAIL_LIMIT(limits, LIMIT_HOLD, "the text of the keys in this tree", NOWHERE, error);
}

void subtree_clear(SubtreeEvaluator *subtree) {
    tree_close(&subtree->tree);
    subtree->starts.count = subtree->selected.count = 0;
    subtree->outer = NULL;
    subtree->lost_text = false;
}

void subtree_free(SubtreeEvaluator *subtree) {
    tree_free(&subtree->tree);
    FOR_EACH (compiled, subtree->compiled)
        xmlXPathFreeCompExpr(*compiled);
    xmlXPathFreeContext(subtree->context);
    free(subtree->compiled.items);
    free(subtree->starts.items);
    free(subtree->selected.items);
}

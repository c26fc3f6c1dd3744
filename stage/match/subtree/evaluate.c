#include "match/subtree/evaluate.h"

#include "base/dom.h"
#include "base/text.h"
#include "match/subtree/number_text.h"

#include <libxml/xpathInternals.h>

struct Start {
    xmlNode *node;
    size_t unit;
};

struct Selected {
    xmlNode *element, *node; /* the second is the first, or one of its attributes */
    size_t serial, rank;
};

void grove_mark(Grove *grove, size_t unit) {
    grove->tree.failed |= !VECTOR_ADD(grove->starts, (struct Start){grove->tree.current, unit});
}

static bool compile(Grove *grove, const char *xpath) {
    xmlXPathCompExpr *compiled = VECTOR_RESERVE(grove->compiled, 1)
                                     ? xmlXPathCtxtCompile(grove->context, BAD_CAST xpath)
                                     : NULL;
    return compiled && VECTOR_ADD(grove->compiled, compiled);
}

/* Grove.compiled has the units, then the parts, and then the parts' inputs. */
static const char *xpath_at(const Query *query, size_t index) {
    if (index < query->units.count)
        return query->units.items[index].xpath;
    index -= query->units.count;
    if (index < query->parts.count)
        return query->parts.items[index].xpath;
    return query->parts.items[index - query->parts.count].inputs_xpath;
}

static bool prepare(Grove *grove) {
    const Query *query = grove->query;
    size_t count = query->units.count + 2 * query->parts.count;
    if (grove->compiled.count == count)
        return true;
    xmlXPathFreeContext(grove->context);
    grove->context = xmlXPathNewContext(NULL);
    if (!grove->context ||
        xmlXPathRegisterFunc(grove->context, BAD_CAST NUMBER_TEXT_FUNCTION, number_text) != 0)
        return false;
    xmlXPathContextSetCache(grove->context, 1, -1, 0);
    FOR_EACH (binding, *query->namespaces)
        if (xmlXPathRegisterNs(grove->context, BAD_CAST binding->name, BAD_CAST binding->value) !=
            0)
            return false;
    for (size_t i = grove->compiled.count; i < count; i++)
        if (!compile(grove, xpath_at(query, i)))
            return false;
    return true;
}

static xmlXPathObject *evaluate(Grove *grove, size_t index, xmlNode *node) {
    grove->context->doc = grove->tree.document;
    grove->context->node = node;
    grove->context->contextSize = grove->context->proximityPosition = 1;
    return xmlXPathCompiledEval(grove->compiled.items[index], grove->context);
}

static bool select_node(Grove *grove, xmlNode *node, Tally *tally) {
    if (node->type != XML_ELEMENT_NODE && node->type != XML_ATTRIBUTE_NODE)
        return true;
    xmlNode *element = node->type == XML_ELEMENT_NODE ? node : node->parent;
    size_t rank = 0;
    for (const xmlNode *before = node; node != element && before; before = before->prev)
        rank++;
    tree_branch(element)->is_target = true;
    tally->matches++;
    tally->ever_matched = true;
    return VECTOR_ADD(grove->selected,
                      (struct Selected){element, node, tree_branch(element)->element.serial, rank});
}

static bool select_all(Grove *grove, Tally *tallies) {
    bool ok = true;
    for (size_t i = 0; ok && i < grove->starts.count; i++) {
        struct Start start = grove->starts.items[i];
        Tally *tally = &tallies[grove->query->units.items[start.unit].target];
        xmlXPathObject *result = evaluate(grove, start.unit, start.node);
        const xmlNodeSet *nodes = result ? result->nodesetval : NULL;
        ok = result != NULL;
        for (int n = 0; ok && nodes && n < nodes->nodeNr; n++)
            ok = select_node(grove, nodes->nodeTab[n], tally);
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
static bool copy_value(Queue *queue, xmlChar *text, Value *value) {
    *value = queue_copy(queue, slice_of_xml(text));
    xmlFree(text);
    return text && !queue->copies.failed;
}

static bool share_text(Grove *grove, Queue *queue, xmlNode *element, Value *value) {
    const Branch *own = tree_branch(element);
    if (!grove->outer || own->text_end > grove->outer->text_end) {
        grove->outer = own;
        grove->outer_start = queue_text_end(queue);
        dom_add_text(&queue->text, element);
    }
    *value = (Value){grove->outer_start + (own->text_start - grove->outer->text_start),
                     own->text_end - own->text_start, .in_text = true};
    return !queue->text.failed && value->start + value->size <= queue_text_end(queue);
}

/* Frees `text`, as copy_value does. */
static bool add_node(Queue *queue, PartNodes *nodes, xmlChar *text) {
    Value value;
    return copy_value(queue, text, &value) && queue_add_node(queue, nodes, value);
}

/* Adds the first of `set`, past its very first, whose text differs from that one's. */
static bool add_other_node(Queue *queue, PartNodes *nodes, const xmlNodeSet *set) {
    Slice first = text_trim(queue_read(queue, queue_node(queue, nodes->first)->value));
    for (int i = 1; i < set->nodeNr; i++) {
        xmlChar *text = xmlXPathCastNodeToString(set->nodeTab[i]);
        if (!text || !slice_equal(text_trim(slice_of_xml(text)), first))
            return add_node(queue, nodes, text);
        xmlFree(text);
    }
    return true;
}

static bool add_nodes(Queue *queue, PartNodes *nodes, NodeChoice choice, xmlXPathObject *result,
                      size_t most) {
    /* Casting also puts a set of nodes in the document's order. */
    if (!add_node(queue, nodes, xmlXPathCastToString(result)))
        return false;
    const xmlNodeSet *set = choice == NODES_FIRST ? NULL : result->nodesetval;
    if (set && choice == NODES_FIRST_AND_OTHER)
        return add_other_node(queue, nodes, set);
    for (int i = 1; set && i < set->nodeNr && queue_kept_size(queue) <= most; i++)
        if (!add_node(queue, nodes, xmlXPathCastNodeToString(set->nodeTab[i])))
            return false;
    return true;
}

/* A function such as number or substring-before gives NaN or nothing for text that has an unknown
 * entity. The part's value is then unknown too, and must not be taken for a miss. */
static xmlXPathObject *evaluate_part(Grove *grove, size_t part, xmlNode *element) {
    const Query *query = grove->query;
    xmlXPathObject *result = evaluate(grove, query->units.count + part, element);
    if (!result || result->type != XPATH_STRING)
        return result;
    Slice value = slice_of_xml(result->stringval);
    if (value.size && !slice_is(value, "NaN"))
        return result;
    xmlXPathObject *inputs =
        evaluate(grove, query->units.count + query->parts.count + part, element);
    bool is_known = inputs && !slice_find(slice_of_xml(inputs->stringval), SLICE(UNKNOWN_TEXT));
    xmlXPathFreeObject(is_known ? inputs : result);
    return is_known ? result : inputs;
}

static bool add_values(Grove *grove, Queue *queue, Found *found, const struct Selected *selected,
                       size_t most) {
    const Query *query = grove->query;
    if (query->has_own_part &&
        !(selected->rank || grove->lost_text
              ? copy_value(queue, xmlXPathCastNodeToString(selected->node), &found->own)
              : share_text(grove, queue, selected->node, &found->own)))
        return false;
    for (size_t i = 0; i < query->parts.count; i++) {
        const Part *part = &query->parts.items[i];
        if (part->kind == PART_OWN)
            continue;
        xmlXPathObject *result = evaluate_part(grove, i, selected->element);
        bool ok =
            result && add_nodes(queue, &queue_parts(queue, found)[i], part->nodes, result, most);
        xmlXPathFreeObject(result);
        if (!ok)
            return false;
    }
    return true;
}

static bool add_found(Grove *grove, Queue *queue, const struct Selected *selected, size_t most) {
    Buffer *name = &grove->tree.scratch;
    name->size = 0;
    if (selected->rank) {
        const xmlAttr *attribute = (const xmlAttr *)selected->node;
        if (attribute->ns)
            buffer_format(name, "%s:", (const char *)attribute->ns->prefix);
        buffer_add(name, slice_of_xml(attribute->name));
    }
    Found *found = queue_add(queue, buffer_slice(name));
    if (!found)
        return false;
    const Branch *branch = tree_branch(selected->element);
    found->element = branch->element;
    found->scope_size = queue_copy(queue, branch->scope).size;
    found->text_mark = grove->outer ? grove->outer_start : found->text_mark;
    return !name->failed && !queue->copies.failed &&
           add_values(grove, queue, found, selected, most);
}

/* What the lookup wrote into a target in an earlier run is no part of its key. */
static void remove_written_children(Grove *grove, xmlNode *target) {
    for (xmlNode *child = xmlFirstElementChild(target), *next; child; child = next) {
        next = xmlNextElementSibling(child);
        const Branch *branch = tree_branch(child);
        if (!branch->outside_key || branch->is_target || branch->element.has_children)
            continue;
        xmlUnlinkNode(child);
        xmlFreeNode(child);
        grove->lost_text = true;
    }
}

static bool search(Grove *grove, Queue *queue, Tally *tallies, size_t most) {
    /* This makes sorting quick, but puts text after an element ahead of that one's descendants. */
    if (!grove->query->sees_leaves)
        xmlXPathOrderDocElems(grove->tree.document);
    if (!prepare(grove) || !select_all(grove, tallies))
        return false;
    struct Selected *all = grove->selected.items;
    if (grove->selected.count > 1)
        qsort(all, grove->selected.count, sizeof *all, in_document_order);
    for (size_t i = 0; i < grove->selected.count; i++)
        if (i == 0 || all[i].element != all[i - 1].element)
            remove_written_children(grove, all[i].element);
    for (size_t i = 0; i < grove->selected.count && queue_kept_size(queue) <= most; i++)
        if ((i == 0 || all[i].node != all[i - 1].node) && !add_found(grove, queue, &all[i], most))
            return false;
    return true;
}

bool grove_harvest(Grove *grove, Queue *queue, Tally *tallies, const Limits *limits, Error *error) {
    size_t most = limits->of[LIMIT_HOLD] * 2 + queue_kept_size(queue);
    Trap trap;
    trap_set(&trap);
    bool ok = !grove->tree.failed && search(grove, queue, tallies, most) && !trap.sprung;
    trap_release(&trap);
    grove_clear(grove);
    return (ok || trap_report(&trap, XMLENRICH_ERROR_DOCUMENT, NULL, error)) &&
           (queue_kept_size(queue) <= most ||
            FAIL_LIMIT(limits, LIMIT_HOLD, "the text of the keys in this tree", NOWHERE, error));
}

void grove_clear(Grove *grove) {
    tree_close(&grove->tree);
    grove->starts.count = grove->selected.count = 0;
    grove->outer = NULL;
    grove->lost_text = false;
}

void grove_free(Grove *grove) {
    tree_free(&grove->tree);
    FOR_EACH (compiled, grove->compiled)
        xmlXPathFreeCompExpr(*compiled);
    xmlXPathFreeContext(grove->context);
    free(grove->compiled.items);
    free(grove->starts.items);
    free(grove->selected.items);
}

#include "match/tree/tree_builder.h"

static const Projection *projection_of(const TreeBuilder *builder) {
    return &builder->query->plan.projection;
}

__attribute__((noinline)) static bool add_details(TreeBuilder *builder, const NodeName *name,
                                                  size_t depth) {
    Tree *tree = &builder->tree;
    NodeDetails details = {tree_add_string(tree, name->name), tree_add_uri(tree, name->uri),
                           .origin.kind = VALUE_TEXT};
    if (builder->query->wants_origins && depth) {
        bool is_attribute = name->kind == NODE_ATTRIBUTE;
        details.origin = addresses_origin(
            builder->addresses, builder->addresses->xml_base, depth - (name->kind != NODE_ELEMENT),
            tree_name(tree, VECTOR_LAST(builder->open).id), is_attribute ? name->name : SLICE(""));
    }
    return VECTOR_ADD(tree->details, details) && !tree->strings.failed;
}

/* Adds an open node to the innermost open one. NULL if memory ran out. */
static inline TreeNode *add_node(TreeBuilder *builder, const NodeName *name, uint64_t bits) {
    Tree *tree = &builder->tree;
    size_t depth = builder->open.count;
    if (tree->nodes.count == NO_NODE - 1 || !VECTOR_RESERVE(tree->nodes, 1) ||
        (tree->has_details && !add_details(builder, name, depth)))
        return NULL;
    NodeId id = (NodeId)tree->nodes.count++;
    TreeNode *node = tree_node(tree, id);
    *node = (TreeNode){.bits = bits,
                       .order = tree->next_order++,
                       .text.start = tree->text.size,
                       .parent = NO_NODE,
                       .previous = NO_NODE,
                       .depth = (uint32_t)depth,
                       .place = NO_NODE,
                       .kind = (uint8_t)name->kind,
                       .is_kept = (bits & projection_of(builder)->kept) != 0};
    if (depth == 0)
        return node;
    OpenNode *parent = &VECTOR_LAST(builder->open);
    node->parent = parent->id;
    if (!node_is_in_tag(node)) {
        node->previous = parent->last_child;
        parent->last_child = id;
    }
    return node;
}

/* Adds a node that has no children, and whose text is no part of its parent's. */
static TreeNode *add_whole_node(TreeBuilder *builder, const NodeName *name, uint64_t bits,
                                Slice text) {
    Tree *tree = &builder->tree;
    TreeNode *node = add_node(builder, name, bits);
    if (!node)
        return NULL;
    node->end = (NodeId)tree->nodes.count;
    node->has_text = (bits & projection_of(builder)->texts) != 0;
    node->text = tree_add_string(tree, node->has_text ? text : SLICE(""));
    tree_node(tree, node->parent)->is_kept |= node->is_kept;
    return tree->strings.failed ? NULL : node;
}

static inline void close_node(Tree *tree, TreeNode *node) {
    node->end = (NodeId)tree->nodes.count;
    node->text.size = tree->text.size - node->text.start;
}

static inline void end_text_node(TreeBuilder *builder) {
    if (builder->in_text_node)
        close_node(&builder->tree, &VECTOR_LAST(builder->tree.nodes));
    builder->in_text_node = false;
}

/* Makes the last node, which is an element or the document, the innermost open one. */
static inline bool push_open(TreeBuilder *builder, TreeNode *node, uint64_t inherited) {
    const Projection *projection = projection_of(builder);
    OpenNode open = {.bits = {node->bits, node->bits | inherited},
                     .id = (NodeId)builder->tree.nodes.count - 1,
                     .last_child = NO_NODE};
    open.wants_leaves = (open.bits.own & projection->with_leaves) ||
                        (open.bits.inherited & projection->above_leaves);
    node->has_text = (node->bits & projection->texts) != 0;
    builder->open_texts += node->has_text;
    *builder->listeners += (size_t)node->has_text + open.wants_leaves;
    return VECTOR_ADD(builder->open, open);
}

bool tree_builder_reset(TreeBuilder *builder) {
    const Query *query = builder->query;
    tree_clear(&builder->tree);
    builder->tree.has_details = query->plan.reads_names || query->wants_origins;
    builder->open.count = builder->open_texts = 0;
    builder->in_text_node = false;
    NodeName name = {NODE_DOCUMENT, SLICE(""), SLICE("")};
    TreeNode *node =
        add_node(builder, &name, projection_classify(projection_of(builder), (NodeBits){0}, &name));
    return node && push_open(builder, node, 0);
}

void tree_builder_free(TreeBuilder *builder) {
    tree_free(&builder->tree);
    free(builder->open.items);
    buffer_free(&builder->scratch);
}

static inline NodeName name_in_tag(const TreeBuilder *builder, const TagContext *tag_context,
                                   NodeKind kind, Slice name) {
    NodeName node = {kind, name, SLICE("")};
    if (!builder->query->plan.reads_uris)
        return node;
    /* An attribute is not in the default namespace. */
    Slice prefix = name_prefix(name);
    if (prefix.size || kind == NODE_ELEMENT)
        node.uri = open_elements_resolve(tag_context->open_elements, tag_context->depth, prefix);
    return node;
}

__attribute__((noinline)) static bool add_namespaces(TreeBuilder *builder,
                                                     const TagContext *tag_context) {
    buffer_clear(&builder->scratch);
    scope_bind(&builder->scratch, SLICE("xmlns:xml"),
               open_elements_resolve(tag_context->open_elements, 0, SLICE("xml")));
    open_elements_add_scope(tag_context->open_elements, &builder->scratch);
    if (builder->scratch.failed)
        return false;
    for (Slice rest = {builder->scratch.data, builder->scratch.size}; rest.size;) {
        Slice declaration = slice_of(rest.data), uri = slice_of(slice_end(declaration) + 1);
        rest = slice_between(slice_end(uri) + 1, slice_end(rest));
        NodeName name = {NODE_NAMESPACE, declared_prefix(declaration), SLICE("")};
        uint64_t bits =
            projection_classify(projection_of(builder), VECTOR_LAST(builder->open).bits, &name);
        if (bits != ANY_NODE && !add_whole_node(builder, &name, bits, uri))
            return false;
    }
    return true;
}

static bool add_attributes(TreeBuilder *builder, const TagContext *tag_context) {
    const Tag *tag = tag_context->tag;
    for (size_t i = 0; i < tag->count; i++) {
        const Attribute *at = &tag->attributes[i];
        if (is_declaration(at->name))
            continue;
        NodeName name = name_in_tag(builder, tag_context, NODE_ATTRIBUTE, at->name);
        uint64_t bits =
            projection_classify(projection_of(builder), VECTOR_LAST(builder->open).bits, &name);
        if (bits == ANY_NODE)
            continue;
        TreeNode *node = add_whole_node(builder, &name, bits, at->value);
        if (!node)
            return false;
        node->is_id = at->is_id || slice_is(at->name, "xml:id");
    }
    return true;
}

__attribute__((noinline)) static TreeSpan add_scope(TreeBuilder *builder,
                                                    const TagContext *tag_context) {
    Buffer *strings = &builder->tree.strings;
    size_t start = strings->size;
    query_add_bindings(builder->query, tag_context, strings);
    if (builder->query->wants_scope)
        open_elements_add_scope(tag_context->open_elements, strings);
    return (TreeSpan){start, strings->size - start};
}

static bool add_place(TreeBuilder *builder, TreeNode *node, const TreeOpening *opening) {
    Tree *tree = &builder->tree;
    if (!VECTOR_RESERVE(tree->places, 1))
        return false;
    node->place = (uint32_t)tree->places.count++;
    NodePlace *place = &VECTOR_LAST(tree->places);
    element_fill(&place->element, opening->tag_context->tag, opening->tag_context->depth,
                 opening->serial);
    place->element.parent = opening->parent;
    if (opening->existing)
        place->element.layout = VECTOR_LAST(opening->existing->open).layout;
    bool has_scope = builder->query->prefixes.count || builder->query->wants_scope;
    place->scope = has_scope ? add_scope(builder, opening->tag_context) : (TreeSpan){0};
    return !tree->strings.failed;
}

/* Notes that the element may be one that the lookup wrote in an earlier run. */
__attribute__((noinline)) static void note_existing(TreeBuilder *builder, TreeNode *node,
                                                    const ExistingList *list) {
    const ExistingElement *existing = existing_at(list, VECTOR_LAST(list->open).own);
    if (!existing || existing->outside_key == OUTSIDE_NEVER)
        return;
    node->outside_key = (uint8_t)existing->outside_key;
    node->is_kept = builder->tree.has_written = true;
    if (!node->has_text) {
        node->has_text = true;
        builder->open_texts++;
        ++*builder->listeners;
    }
}

bool tree_builder_start(TreeBuilder *builder, const TreeOpening *opening) {
    const Projection *projection = projection_of(builder);
    const TagContext *tag_context = opening->tag_context;
    Tree *tree = &builder->tree;
    end_text_node(builder);
    const OpenNode *parent = &VECTOR_LAST(builder->open);
    TreeNode *outer = tree_node(tree, parent->id);
    if (outer->outside_key == OUTSIDE_IF_LEAF)
        outer->outside_key = OUTSIDE_NEVER;
    tree->has_root = true;
    NodeName name = name_in_tag(builder, tag_context, NODE_ELEMENT, tag_context->tag->name);
    uint64_t bits = projection_classify(projection, parent->bits, &name);
    TreeNode *node = add_node(builder, &name, bits);
    if (!node || !push_open(builder, node, parent->bits.inherited) ||
        ((bits & projection->placed) && !add_place(builder, node, opening)))
        return false;
    if (opening->existing)
        note_existing(builder, node, opening->existing);
    return (!(bits & projection->with_namespaces) || add_namespaces(builder, tag_context)) &&
           (!(bits & projection->with_attributes) || add_attributes(builder, tag_context));
}

void tree_builder_end(TreeBuilder *builder, size_t serial, size_t end_tag, size_t end) {
    Tree *tree = &builder->tree;
    end_text_node(builder);
    OpenNode open = builder->open.items[--builder->open.count];
    TreeNode *node = tree_node(tree, open.id);
    builder->open_texts -= node->has_text;
    *builder->listeners -= (size_t)node->has_text + open.wants_leaves;
    if (!node->is_kept && open.last_child == NO_NODE && open.id) {
        VECTOR_LAST(builder->open).last_child = node->previous;
        tree->places.count -= node->place != NO_NODE;
        tree->nodes.count = open.id;
        tree->details.count = tree->has_details ? open.id : 0;
        return;
    }
    close_node(tree, node);
    if (node->place == NO_NODE)
        return;
    Element *element = &tree_place(tree, open.id)->element;
    element->end_tag = end_tag;
    element->end = end;
    element->has_children = serial != element->serial;
}

/* The bits of a text node, comment or instruction; 0 if it is not to be kept. */
static uint64_t classify_leaf(const TreeBuilder *builder, const NodeName *name) {
    const OpenNode *parent = &VECTOR_LAST(builder->open);
    uint64_t bits =
        parent->wants_leaves ? projection_classify(projection_of(builder), parent->bits, name) : 0;
    return bits & projection_of(builder)->kept ? bits : 0;
}

bool tree_builder_add_text(TreeBuilder *builder, Slice text) {
    if (VECTOR_LAST(builder->open).wants_leaves && !builder->in_text_node && text.size) {
        NodeName name = {NODE_TEXT, SLICE(""), SLICE("")};
        uint64_t bits = classify_leaf(builder, &name);
        TreeNode *node = bits ? add_node(builder, &name, bits) : NULL;
        if (bits && !node)
            return false;
        if (node)
            node->has_text = builder->in_text_node = true;
    }
    if (builder->open_texts || builder->in_text_node)
        buffer_add(&builder->tree.text, text);
    return !builder->tree.text.failed;
}

bool tree_builder_add_comment_or_pi(TreeBuilder *builder, Slice target, Slice text) {
    end_text_node(builder);
    NodeName name = {target.size ? NODE_INSTRUCTION : NODE_COMMENT, target, SLICE("")};
    uint64_t bits = classify_leaf(builder, &name);
    return !bits || add_whole_node(builder, &name, bits, text);
}

void tree_builder_drop_text(TreeBuilder *builder, TreeNode *node) {
    node->has_text = false;
    builder->open_texts--;
    --*builder->listeners;
}

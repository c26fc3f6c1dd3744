/* Writes a fragment for each row, and applies onExisting to the elements that are there already.
 *
 * Each outermost element of the fragment is a kind. An element is of that kind if it has the kind's
 * name and all its fixed parts: the attributes and the inner elements, at any depth, that name no
 * column. Its values must also start as the kind's templates do. */
#include "base/name.h"
#include "base/text.h"
#include "enrich/write/fragment_markup.h"
#include "enrich/write/likeness.h"
#include "enrich/write/outline.h"

typedef struct {
    const FragmentNode *node;
    size_t name;  /* the index of the fragment's first node that has this name */
    Slice *parts; /* outlines of the fixed parts, the element's own attributes first */
    size_t part_count, attribute_count;
    const FragmentNode *naming; /* without fixed parts: its naming attribute, or NULL */
} Kind;

/* An existing element, or one that a row gives. */
typedef struct {
    size_t name; /* as in a Kind */
    Slice outline;
    const Kind *kind;                /* NULL if it is of none */
    Slice subject;                   /* the value of its kind's naming attribute */
    const ExistingElement *existing; /* NULL for a row's element */
    const FragmentNode *node;        /* that a row's element is made from */
    size_t row;
    bool is_settled; /* a row's element needs no writing, or an existing one has been matched */
    bool is_spare;   /* a row's element that found no existing one of its kind left to replace */
} Piece;

/* One target's fragments being written. */
typedef struct {
    Writer *writer;
    const Element *target;
    Slice scope;
    TargetValues rows;
    size_t row_count;
    Kind *kinds; /* one for each of the fragment's nodes, texts included */
    size_t width;
    Piece *fresh;         /* `width` for each row; NULL if no element is there already */
    Piece *old, *foreign; /* the Neighbours that are the target's own, and the others */
    size_t old_count, foreign_count;
} FragmentWrite;

static FragmentRow row_at(const FragmentWrite *write, size_t index) {
    return (FragmentRow){write->writer, write->target,
                         .values =
                             write->rows.values + index * write->writer->bound->outputs.count};
}

/* A row is not written if the fragment names columns and all are empty. */
static bool is_written(const FragmentWrite *write, size_t index) {
    const BoundLookup *bound = write->writer->bound;
    size_t count = bound->lookup->spec->fragment.labels.count;
    for (size_t i = 0; i < count; i++)
        if (row_at(write, index).values[bound->fragment_outputs[i]].size)
            return true;
    return count == 0;
}

static bool fail_memory(const FragmentWrite *write) {
    return FAIL_MEMORY(write->writer->window->document->error);
}

/* ---- Comparing elements ---- */

static bool draft_outline(const FragmentWrite *write, size_t index, const FragmentNode *node,
                          Slice *outline) {
    Buffer *text = &write->writer->edits->text;
    size_t start = text->size;
    FragmentRow row = row_at(write, index);
    row.is_draft = true;
    if (!fragment_add_node(&row, node, write->scope, (Indent){.line = SLICE("")}))
        return false;
    if (text->failed)
        return fail_memory(write);
    *outline =
        outline_of_element(write->writer, write->target, slice_from(buffer_slice(text), start));
    text->size = start;
    return true;
}

static size_t count_nodes(const FragmentNode *node) {
    size_t count = 0;
    for (; node; node = node->next)
        count += 1 + count_nodes(node->attributes) + count_nodes(node->children);
    return count;
}

static void add_attribute_parts(Writer *writer, Kind *kind, const FragmentNode *element) {
    for (const FragmentNode *node = element->attributes; node; node = node->next)
        if (node->is_fixed)
            kind->parts[kind->part_count++] =
                outline_of_attribute(writer, node->name, node->text->text);
}

/* An element with nothing in it is a flag, but beside text it is only layout, as <br/> is. */
static bool add_inner_parts(const FragmentWrite *write, Kind *kind, const FragmentNode *parent) {
    bool has_text = false;
    for (const FragmentNode *node = parent->children; node; node = node->next)
        has_text |= node->name.size == 0 && (!node->is_fixed || text_trim(node->text->text).size);
    for (const FragmentNode *node = parent->children; node; node = node->next) {
        if (node->name.size == 0 || (has_text && !node->attributes && !node->children))
            continue;
        if (!node->is_fixed)
            add_attribute_parts(write->writer, kind, node);
        if (!(node->is_fixed ? draft_outline(write, 0, node, &kind->parts[kind->part_count++])
                             : add_inner_parts(write, kind, node)))
            return false;
    }
    return true;
}

static bool have_one_name(const Lookup *lookup, const FragmentNode *a, const FragmentNode *b) {
    Slice uri = lookup_node_uri(lookup, a);
    return slice_equal(uri, lookup_node_uri(lookup, b)) &&
           (uri.size ? slice_equal(name_local(a->name), name_local(b->name))
                     : slice_equal(a->name, b->name));
}

static bool describe_kind(const FragmentWrite *write, Kind *kind) {
    Writer *writer = write->writer;
    const FragmentNode *node = kind->node;
    while (!have_one_name(writer->bound->lookup, write->kinds[kind->name].node, node))
        kind->name++;
    size_t most = count_nodes(node->attributes) + count_nodes(node->children);
    if (!(kind->parts = arena_take(&writer->strings, most * sizeof(Slice))))
        return fail_memory(write);
    add_attribute_parts(writer, kind, node);
    kind->attribute_count = kind->part_count;
    if (!add_inner_parts(write, kind, node))
        return false;
    kind->naming = kind->part_count ? NULL : likeness_naming_attribute(node);
    return true;
}

static bool is_of_kind(const Piece *piece, const Kind *kind) {
    Slice tag = outline_start_tag(piece->outline), inside = slice_from(piece->outline, tag.size);
    bool fits = piece->name == kind->name;
    for (size_t i = 0; fits && i < kind->part_count; i++)
        fits = slice_find(i < kind->attribute_count ? tag : inside, kind->parts[i]);
    return fits && likeness_has_leads(piece->outline, kind->node);
}

/* Of several kinds that fit, the piece gets the first with the most fixed parts. */
static void find_kind(const FragmentWrite *write, Piece *piece) {
    for (const Kind *kind = write->kinds; kind < write->kinds + write->width; kind++)
        if ((!piece->kind || kind->part_count > piece->kind->part_count) && is_of_kind(piece, kind))
            piece->kind = kind;
    if (piece->kind && piece->kind->naming)
        piece->subject =
            outline_attribute_value(piece->outline, name_local(piece->kind->naming->name));
}

static bool read_existing(FragmentWrite *write, const NeighbourList *neighbours) {
    Writer *writer = write->writer;
    write->kinds = arena_take(&writer->strings, write->width * sizeof(Kind));
    write->old = arena_take(&writer->strings, neighbours->count * sizeof(Piece));
    write->foreign = arena_take(&writer->strings, neighbours->count * sizeof(Piece));
    if (!write->kinds || !write->old || !write->foreign)
        return fail_memory(write);
    Kind *kind = write->kinds;
    for (const FragmentNode *node = writer->bound->lookup->spec->fragment.nodes; node;
         node = node->next, kind++) {
        *kind = (Kind){.node = node};
        if (!describe_kind(write, kind))
            return false;
    }
    FOR_EACH (neighbour, *neighbours) {
        const Element *element = &neighbour->existing->element;
        Slice markup = window_between(writer->window, element->start, element->end);
        Piece piece = {neighbour->existing->output,
                       outline_of_element(writer, write->target, markup), .subject = SLICE(""),
                       .existing = neighbour->existing};
        find_kind(write, &piece);
        if (piece.kind && neighbour->is_foreign)
            write->foreign[write->foreign_count++] = piece;
        else if (piece.kind)
            write->old[write->old_count++] = piece;
    }
    return !writer_failed(writer) || fail_memory(write);
}

static bool draft_rows(FragmentWrite *write) {
    size_t count = write->row_count * write->width;
    if (!(write->fresh = arena_take(&write->writer->strings, count * sizeof(Piece))))
        return fail_memory(write);
    for (size_t i = 0; i < count; i++) {
        const Kind *kind = &write->kinds[i % write->width];
        Piece *piece = &write->fresh[i];
        *piece = (Piece){.name = kind->name,
                         .outline = SLICE(""),
                         .subject = SLICE(""),
                         .node = kind->node,
                         .row = i / write->width};
        piece->is_settled = kind->node->name.size == 0 || !is_written(write, piece->row);
        if (piece->is_settled)
            continue;
        if (!draft_outline(write, piece->row, kind->node, &piece->outline))
            return false;
        find_kind(write, piece);
    }
    return !writer_failed(write->writer) || fail_memory(write);
}

#define FOR_EACH_OLD(piece, write)                                                                 \
    for (Piece *piece = (write)->old; piece < (write)->old + (write)->old_count; piece++)
#define FOR_EACH_FRESH(piece, write)                                                               \
    for (Piece *piece = (write)->fresh;                                                            \
         piece < (write)->fresh + (write)->row_count * (write)->width; piece++)

/* ---- Edits ---- */

/* Whether the row has elements to write, and all of them are to be written. */
static bool is_whole(const FragmentWrite *write, size_t index) {
    for (size_t i = 0; write->fresh && i < write->width; i++)
        if (write->kinds[i].node->name.size && write->fresh[index * write->width + i].is_settled)
            return false;
    return is_written(write, index);
}

/* Completes `insertion` with the rows' elements that are not settled, and are spare or not. */
static bool add_rows(const FragmentWrite *write, Insertion *insertion, bool spare) {
    const FragmentSpec *fragment = &write->writer->bound->lookup->spec->fragment;
    if (fragment->has_text)
        insertion->indent.line = insertion->last_line = SLICE("");
    for (size_t index = 0; index < write->row_count; index++) {
        FragmentRow row = row_at(write, index);
        const Piece *piece = write->fresh ? &write->fresh[index * write->width] : NULL;
        bool has_texts = is_whole(write, index) && insertion->indent.line.size == 0;
        const FragmentNode *node = is_written(write, index) ? fragment->nodes : NULL;
        for (size_t i = 0; node; node = node->next, i++) {
            bool is_text = node->name.size == 0;
            if (is_text ? !has_texts : piece && (piece[i].is_settled || piece[i].is_spare != spare))
                continue;
            if (!is_text)
                insertion_add_element(write->writer, insertion);
            if (!fragment_add_node(&row, node, write->scope, insertion->indent))
                return false;
        }
    }
    insertion_end(write->writer, insertion);
    return true;
}

/* Whether another target, or what was written for one, lies inside an existing element. */
static bool holds_target(const FragmentWrite *write, const ExistingElement *existing) {
    const Writer *writer = write->writer;
    if (existing->element.start > write->target->start)
        return existing_holds_match(existing, &writer->selector->tracker->queue);
    const Edit *edits = writer->edits->edits.items;
    size_t low = 0, high = writer->edits->edits.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (edits[middle].offset <= existing->element.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < writer->edits->edits.count && edits[low].offset < existing->element.end;
}

/* Puts a row's element in the place of an existing one. If `fresh` is NULL, that is removed. */
static bool replace_piece(const FragmentWrite *write, Piece *old, Piece *fresh) {
    Writer *writer = write->writer;
    const Element *element = &old->existing->element;
    old->is_settled = true;
    if (fresh)
        fresh->is_settled = true;
    if (fresh && slice_equal(old->outline, fresh->outline))
        return true;
    if (holds_target(write, old->existing))
        return FAIL_AT(writer, element, "onExisting replace would remove a target in this '%.*s'",
                       SHOWN(writer_name_of(writer, element)));
    if (!fresh) {
        element_remove(writer, element);
        return true;
    }
    FragmentRow row = row_at(write, fresh->row);
    Insertion insertion = insertion_begin_instead(writer, element);
    insertion_add_element(writer, &insertion);
    if (!fragment_add_node(&row, fresh->node, write->scope, insertion.indent))
        return false;
    insertion_end(writer, &insertion);
    return true;
}

/* ---- Policies ---- */

/* The existing elements of each kind that are not settled take the rows' elements in turn. Those
 * that are left over are removed if `removes`. */
static bool replace_in_turn(const FragmentWrite *write, bool removes) {
    Piece *end = write->fresh + write->row_count * write->width;
    Piece **next = arena_take(&write->writer->strings, write->width * sizeof(Piece *));
    if (!next)
        return fail_memory(write);
    for (size_t i = 0; i < write->width; i++)
        next[i] = write->fresh;
    FOR_EACH_OLD (old, write) {
        if (old->is_settled)
            continue;
        Piece **fresh = &next[old->kind - write->kinds];
        while (*fresh < end && ((*fresh)->is_settled || (*fresh)->kind != old->kind))
            ++*fresh;
        if ((*fresh < end || removes) && !replace_piece(write, old, *fresh < end ? *fresh : NULL))
            return false;
    }
    return true;
}

/* The first existing element of this kind, or NULL. */
static const Piece *find_old(const FragmentWrite *write, const Kind *kind) {
    FOR_EACH_OLD (old, write)
        if (old->kind == kind)
            return old;
    return NULL;
}

/* Marks as spare the rows' elements that are left, of the kinds that the document has. */
static void mark_spare(const FragmentWrite *write) {
    for (const Kind *kind = write->kinds; kind < write->kinds + write->width; kind++)
        if (find_old(write, kind))
            FOR_EACH_FRESH (fresh, write)
                fresh->is_spare |= fresh->kind == kind && !fresh->is_settled;
}

static int by_subject(const void *left, const void *right) {
    const Piece *a = left, *b = right;
    uintptr_t one = (uintptr_t)a->kind, other = (uintptr_t)b->kind;
    return one != other ? (one > other) - (one < other) : slice_compare(a->subject, b->subject);
}

/* NULL if memory ran out. */
static const Piece *sort_by_subject(const FragmentWrite *write, const Piece *pieces, size_t count) {
    Piece *sorted = arena_take(&write->writer->strings, count * sizeof *sorted);
    if (sorted)
        qsort(memcpy(sorted, pieces, count * sizeof *sorted), count, sizeof *sorted, by_subject);
    return sorted;
}

static bool is_placeholder(const Piece *old) {
    return !outline_has_content(old->outline) &&
           outline_count_attributes(old->outline) <= old->kind->attribute_count;
}

/* Forgets the existing elements whose naming attribute has a value that no row gives. */
static bool forget_other_subjects(FragmentWrite *write) {
    size_t count = write->row_count * write->width, kept = 0;
    const Piece *sorted = NULL;
    FOR_EACH_OLD (old, write) {
        bool is_named = old->kind->naming && !is_placeholder(old);
        if (is_named && !sorted && !(sorted = sort_by_subject(write, write->fresh, count)))
            return fail_memory(write);
        if (!is_named || bsearch(old, sorted, count, sizeof *sorted, by_subject))
            write->old[kept++] = *old;
    }
    write->old_count = kept;
    return true;
}

/* Settles the rows' elements whose kind and subject the document has. */
static bool keep_existing(const FragmentWrite *write) {
    const Piece *sorted = sort_by_subject(write, write->old, write->old_count);
    if (!sorted)
        return fail_memory(write);
    FOR_EACH_FRESH (fresh, write)
        if (bsearch(fresh, sorted, write->old_count, sizeof *sorted, by_subject))
            fresh->is_settled = true;
    return true;
}

static int by_outline(const void *left, const void *right) {
    const Piece *a = left, *b = right;
    return a->name != b->name ? (a->name > b->name) - (a->name < b->name)
                              : slice_compare(a->outline, b->outline);
}

static int by_place(const void *left, const void *right) {
    size_t a = ((const Piece *)left)->existing->element.start;
    size_t b = ((const Piece *)right)->existing->element.start;
    return (a > b) - (a < b);
}

/* The first existing element that equals `fresh`, or NULL. They have been sorted by_outline. With
 * `skips_settled`, the first that has not been matched. */
static Piece *find_equal(const FragmentWrite *write, const Piece *fresh, bool skips_settled) {
    size_t low = 0, high = write->old_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = by_outline(&write->old[middle], fresh);
        if (order < 0 || (order == 0 && skips_settled && write->old[middle].is_settled))
            low = middle + 1;
        else
            high = middle;
    }
    return low < write->old_count && by_outline(&write->old[low], fresh) == 0 ? &write->old[low]
                                                                              : NULL;
}

static const Piece *find_foreign(const FragmentWrite *write, const Piece *fresh) {
    return bsearch(fresh, write->foreign, write->foreign_count, sizeof(Piece), by_outline);
}

/* Settles `fresh` and an equal existing element, if one is left. */
static bool match_piece(const FragmentWrite *write, Piece *fresh) {
    Piece *old = fresh->is_settled ? NULL : find_equal(write, fresh, true);
    if (old)
        old->is_settled = fresh->is_settled = true;
    return old != NULL;
}

/* Settles the rows all of whose elements are there. The elements of a row belong together, as <dt>
 * and <dd> do, so one that another row has too does not count alone. */
static void match_rows(const FragmentWrite *write) {
    qsort(write->old, write->old_count, sizeof(Piece), by_outline);
    for (size_t index = 0; index < write->row_count; index++) {
        Piece *row = &write->fresh[index * write->width];
        bool is_there = true;
        for (size_t i = 0; is_there && i < write->width; i++)
            is_there = row[i].is_settled || find_equal(write, &row[i], false);
        for (size_t i = 0; is_there && i < write->width; i++) {
            match_piece(write, &row[i]);
            row[i].is_settled = true;
        }
    }
}

static bool refuse_existing(const FragmentWrite *write, const Piece *piece) {
    const Element *element = &piece->existing->element;
    return FAIL_AT(write->writer, element,
                   "the element '%.*s' is there already, and onExisting is fail",
                   SHOWN(writer_name_of(write->writer, element)));
}

/* In each row all of whose elements are there, settles those that are foreign. A foreign element is
 * never changed, so one that equals no row's has no effect. */
static bool match_foreign(const FragmentWrite *write, ExistingPolicy policy) {
    qsort(write->old, write->old_count, sizeof(Piece), by_outline);
    qsort(write->foreign, write->foreign_count, sizeof(Piece), by_outline);
    for (size_t index = 0; index < write->row_count; index++) {
        Piece *row = &write->fresh[index * write->width];
        bool is_there = true;
        for (size_t i = 0; is_there && i < write->width; i++)
            is_there = row[i].is_settled || find_equal(write, &row[i], false) ||
                       find_foreign(write, &row[i]);
        for (size_t i = 0; is_there && i < write->width; i++) {
            Piece *own = row[i].is_settled ? NULL : find_equal(write, &row[i], true);
            if (own)
                own->is_settled = true;
            if (own || row[i].is_settled || !find_foreign(write, &row[i]))
                continue;
            if (policy == POLICY_FAIL)
                return refuse_existing(write, find_foreign(write, &row[i]));
            row[i].is_settled = true;
        }
    }
    /* The target's own elements were only reserved, one for each row that has them. */
    FOR_EACH_OLD (old, write)
        old->is_settled = false;
    qsort(write->old, write->old_count, sizeof(Piece), by_place);
    return true;
}

/* Without onExisting, an empty element is filled, and one with other content needs a choice. */
static bool fill_or_refuse(const FragmentWrite *write) {
    match_rows(write);
    FOR_EACH_FRESH (fresh, write)
        match_piece(write, fresh);
    for (Piece *old = write->old + 1; old < write->old + write->old_count; old++)
        old->is_settled |= old[-1].is_settled && by_outline(old - 1, old) == 0;
    qsort(write->old, write->old_count, sizeof(Piece), by_place);
    FOR_EACH_OLD (old, write)
        if (!old->is_settled && !is_placeholder(old))
            return FAIL_AT(write->writer, &old->existing->element,
                           "this '%.*s' is there already, and is not what the fragment gives; set "
                           "onExisting to replace, keep or append",
                           SHOWN(writer_name_of(write->writer, &old->existing->element)));
    return replace_in_turn(write, false);
}

static bool apply_policy(FragmentWrite *write, ExistingPolicy policy) {
    Writer *writer = write->writer;
    if (!draft_rows(write) || !forget_other_subjects(write))
        return false;
    if (policy == POLICY_FAIL && write->old_count)
        return refuse_existing(write, write->old);
    if (write->foreign_count && !match_foreign(write, policy))
        return false;
    if (write->old_count == 0)
        return true;
    if (policy == POLICY_UNSTATED)
        return fill_or_refuse(write);
    if (policy == POLICY_APPEND) {
        match_rows(write);
        return true;
    }
    if (policy == POLICY_KEEP)
        return keep_existing(write);
    if (!replace_in_turn(write, true))
        return false;
    mark_spare(write);
    Insertion insertion =
        insertion_begin_after(writer, &write->old[write->old_count - 1].existing->element);
    return add_rows(write, &insertion, true);
}

static bool has_more_to_write(const FragmentWrite *write) {
    for (size_t i = 0; !write->fresh && i < write->row_count; i++)
        if (is_written(write, i))
            return true;
    for (size_t i = 0; write->fresh && i < write->row_count * write->width; i++)
        if (!write->fresh[i].is_settled && !write->fresh[i].is_spare)
            return true;
    return false;
}

bool write_fragment(Writer *writer, const Element *element, Slice scope, TargetValues rows,
                    const NeighbourList *neighbours) {
    FragmentWrite write = {.writer = writer,
                           .target = element,
                           .scope = scope,
                           .rows = rows,
                           .row_count = rows.count / writer->bound->outputs.count};
    for (const FragmentNode *node = writer->bound->lookup->spec->fragment.nodes; node;
         node = node->next)
        write.width++;
    ExistingPolicy policy = writer_existing_policy(writer);
    if (!has_more_to_write(&write) && !(neighbours->count && policy == POLICY_REPLACE))
        return true;
    arena_empty(&writer->strings);
    if (!writer_claim(writer, element, 0) ||
        (neighbours->count && !read_existing(&write, neighbours)) ||
        (write.old_count + write.foreign_count && !apply_policy(&write, policy)))
        return false;
    Insertion insertion;
    return !has_more_to_write(&write) ||
           (insertion_begin(writer, element, &insertion) && add_rows(&write, &insertion, false));
}

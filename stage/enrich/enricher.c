#include "enrich/enricher.h"

#include "base/packing.h"
#include "table/float_keys.h"
#include "table/index/compiled.h"

/* Keys are made for a batch of targets at a time, and edits are spliced as they pile up. */
enum { BATCH_TARGETS = 1024, BATCH_SIZE = 1 << 20, SPLICE_SIZE = 1 << 20 };

static Error *error_of(const Enricher *enricher) {
    return enricher->reader->window.document->error;
}

static Place place_of(const Enricher *enricher, const Element *element) {
    return window_place(&enricher->reader->window, element->start);
}

static Lookup *lookup_of(const Enricher *enricher) {
    return enricher->writer.bound->lookup;
}

static const Limits *limits_of(const Enricher *enricher) {
    return enricher->reader->window.document->limits;
}

/* Under writeAs text, the matches of a pattern on the target's own text are replaced in place. */
static void locate_own_matches(Enricher *enricher) {
    KeyBuilder *key_builder = &enricher->key_builder;
    for (size_t i = 0; i < key_builder->parts.count; i++) {
        KeyPart *part = &key_builder->parts.items[i];
        part->locates_matches = part->spec->pattern.text &&
                                enricher->query_state->query->parts.items[i].kind == PART_OWN;
        key_builder->locates_matches |= part->locates_matches;
    }
}

bool enricher_init(Enricher *enricher, const BoundLookup *bound, const RunContext *context,
                   Reader *reader, QueryState *query_state, EditList *edits) {
    const Lookup *lookup = bound->lookup;
    const LookupSpec *spec = lookup->spec;
    *enricher = (Enricher){.reader = reader, .query_state = query_state};
    value_rows_init(&enricher->value_rows, bound);
    value_rows_init(&enricher->hit_values, bound);
    enricher->has_only_own_text = query_state->query->only_own_parts && spec->keys.count == 1;
    if (!writer_init(&enricher->writer, bound, context, reader, edits))
        return FAIL_MEMORY(error_of(enricher));
    if (!key_builder_open(&enricher->key_builder, spec, SIDE_DOCUMENT, error_of(enricher)))
        return false;
    if (spec->write.form.value == WRITE_TEXT)
        locate_own_matches(enricher);
    if (spec_writes_elements(lookup->spec))
        neighbours_init(&enricher->neighbours, reader, query_state, &enricher->writer);
    return true;
}

void enricher_log_hits(Enricher *enricher, HitLog *log, size_t rank) {
    enricher->hit_log = log;
    enricher->rank = rank;
}

void enricher_use_table(Enricher *enricher, const Table *table, const MissHints *hints) {
    enricher->table = table;
    enricher->hints = hints;
    enricher->key_builder.format_1 = compiled_has_format_1_keys(table);
    enricher->key_builder.longest = table_longest_key(table);
    if (enricher->query_state->search)
        enricher->query_state->search->evaluator.keeps_exponents = enricher->key_builder.format_1;
}

void enricher_reset(Enricher *enricher) {
    writer_reset(&enricher->writer);
    neighbours_reset(&enricher->neighbours);
    enricher->counts = (Counts){0};
    enricher->missed.count = 0;
    enricher->batch_size = enricher->batch_done = enricher->taken = 0;
    enricher->full_size = SPLICE_SIZE;
    KeyBuilder *key_builder = &enricher->key_builder;
    key_builder->limits = limits_of(enricher);
    key_builder->offset = key_builder->long_read = key_builder->longest_read = 0;
    enricher->value_rows.failed = enricher->hit_values.failed = false;
    enricher_use_table(enricher, enricher->writer.bound->table, &enricher->writer.bound->hints);
}

void enricher_free(Enricher *enricher) {
    writer_free(&enricher->writer);
    key_builder_close(&enricher->key_builder);
    value_rows_free(&enricher->value_rows);
    value_rows_free(&enricher->hit_values);
    lookup_result_free(&enricher->result);
    neighbours_free(&enricher->neighbours);
    buffer_free(&enricher->miss_log);
    free(enricher->key_ends.items);
    free(enricher->value_ends.items);
    free(enricher->key_rows.items);
}

/* A page's <base> also applies to the links before it. */
static bool awaits_page_base(const Enricher *enricher) {
    const QueryState *state = enricher->query_state;
    return state->query->wants_origins && !enricher->reader->ended &&
           addresses_await_page_base(state->addresses, reader_offset(enricher->reader));
}

size_t enricher_ready(const Enricher *enricher, size_t end) {
    if (awaits_page_base(enricher))
        return 0;
    const MatchQueue *queue = &enricher->query_state->queue;
    bool writes_elements = enricher->query_state->existing != NULL;
    size_t at = queue->taken;
    for (; at < queue->matches.count; at++) {
        const Match *target = &queue->matches.items[at];
        if (target->awaited || target->element.start >= end ||
            (writes_elements && !neighbours_are_known(&enricher->neighbours, &target->element)))
            break;
    }
    return at - queue->taken;
}

/* Cuts a key part that selected several nodes, but may use only the first, down to that one. */
static void drop_other_node(Enricher *enricher, const Match *target, KeyPart *part) {
    part->nodes.count = 1;
    if (writer_may_warn(&enricher->writer, ONCE_OTHER_NODE))
        send_warning(
            enricher->writer.warnings, place_of(enricher, &target->element),
            "'%s' selects both '%.*s' and '%.*s'; a path that leaves the target takes only "
            "its first node, here and later",
            part->spec->from.text, SHOWN(text_trim(part->nodes.items[0])),
            SHOWN(text_trim(part->nodes.items[1])));
}

static LinkExtent links_in(ValueKind kind) {
    if (kind == VALUE_LINK || kind == VALUE_PAGE_BASE)
        return LINKS_WHOLE;
    return kind == VALUE_LINK_LIST ? LINKS_ANY : LINKS_NONE;
}

/* Fills the `node_contexts` of the key's part at `index`. False if memory ran out. */
static bool find_link_contexts(Enricher *enricher, const Match *target, size_t index) {
    const QueryState *state = enricher->query_state;
    KeyPart *part = &enricher->key_builder.parts.items[index];
    part->node_contexts.count = 0;
    for (size_t i = 0, cursor = 0; i < part->nodes.count; i++) {
        ValueOrigin origin = query_state_next_origin(state, target, index, &cursor);
        LinkContext context = {addresses_base(state->addresses, origin, target->element.start),
                               links_in(origin.kind), .is_attribute = origin.kind != VALUE_TEXT};
        if (!VECTOR_ADD(part->node_contexts, context))
            return false;
    }
    return true;
}

static inline Slice trim_shared_text(KeyPart *part, Slice text) {
    return part->spec->trim.value && !part->pattern ? trim_cache_trim(&part->trim_cache, text)
                                                    : text;
}

__attribute__((noinline)) static bool add_keys_of_parts(Enricher *enricher, const Match *target) {
    KeyBuilder *key_builder = &enricher->key_builder;
    for (size_t i = 0; i < key_builder->parts.count; i++) {
        KeyPart *part = &key_builder->parts.items[i];
        if (!query_state_values(enricher->query_state, target, i, &part->nodes) ||
            (part->resolves && !find_link_contexts(enricher, target, i)))
            return FAIL_MEMORY(error_of(enricher));
        if (part->nodes.count > 1 &&
            enricher->query_state->query->parts.items[i].nodes != NODES_ALL)
            drop_other_node(enricher, target, part);
        if (part->nodes.count == 1)
            part->nodes.items[0] = trim_shared_text(part, part->nodes.items[0]);
    }
    const Slices *nodes = &key_builder->parts.items->nodes;
    return key_builder->plain && nodes->count == 1
               ? key_builder_add(key_builder, &(Slice){nodes->items->data, nodes->items->size},
                                 error_of(enricher))
               : key_builder_add_nodes(key_builder, error_of(enricher));
}

static const char *explain_untagged(const Document *document) {
    if (document->format == FORMAT_HTML)
        return "a target that HTML only implies has no tag to edit, and is left alone, as are any "
               "later ones";
    return "a target inside an entity's text is left alone, as are any later ones";
}

/* For a key that is the target's own value: whether it depends on where the target stands. */
static bool may_be_link(const Enricher *enricher, const Match *target) {
    return enricher->key_builder.parts.items->spec->type.value == KEY_URL ||
           (target->attribute_size && enricher->reader->window.document->runs_scripts);
}

static bool keeps_all(const LookupSpec *spec) {
    return spec->on_miss.value == MISS_KEEP && spec->on_hit.value == MISS_KEEP;
}

static bool make_keys(Enricher *enricher, const Match *target) {
    if (target->element.is_untagged) {
        if (writer_may_warn(&enricher->writer, ONCE_UNTAGGED))
            send_warning(enricher->writer.warnings, place_of(enricher, &target->element), "%s",
                         explain_untagged(enricher->reader->window.document));
        /* A target in an entity cannot be edited, but its key can still remove its record. */
        if (keeps_all(lookup_of(enricher)->spec) || writer_is_html(&enricher->writer))
            return true;
    }
    Slice own = match_queue_read(&enricher->query_state->queue, target->own);
    bool one_part = enricher->has_only_own_text &&
                    !(enricher->query_state->query->wants_origins && may_be_link(enricher, target));
    if (one_part)
        own = trim_shared_text(enricher->key_builder.parts.items, own);
    enricher->key_builder.offset =
        larger(enricher->key_builder.offset, larger(target->element.tag_end, target->element.end));
    if (one_part ? key_builder_add(&enricher->key_builder, &own, error_of(enricher))
                 : add_keys_of_parts(enricher, target))
        return true;
    error_locate(error_of(enricher), place_of(enricher, &target->element));
    return false;
}

static void note_unreadable(Enricher *enricher, const Element *element, size_t index) {
    Lookup *lookup = lookup_of(enricher);
    const Warnings *warnings = enricher->writer.warnings;
    enricher->counts.unreadable++;
    if (enricher->key_builder.keys.items[index].data == unreadable_key) {
        if (writer_may_warn(&enricher->writer, ONCE_UNREADABLE))
            lookup_warn_unreadable(&enricher->key_builder, warnings, place_of(enricher, element));
    } else if (keeps_all(lookup->spec) && writer_may_warn(&enricher->writer, ONCE_UNKNOWN)) {
        Buffer shown = {0};
        text_add_presentable(&shown, enricher->key_builder.shown.items[index]);
        send_warning(
            warnings, place_of(enricher, element),
            "the key '%.*s' uses an entity whose text is not in the document; such targets "
            "are left alone, and their keys are counted as unreadable",
            SHOWN(buffer_slice(&shown)));
        buffer_free(&shown);
    }
}

/* Tells an empty key from one that was not made because it is longer than any in the table. */
static bool lacks_a_part(const Enricher *enricher, Slice shown) {
    return shown.size / 4 <= enricher->key_builder.longest ||
           enricher->key_builder.parts.items->pattern ||
           lookup_of(enricher)->spec->match->compiled_search == SEARCH_LONGEST_PREFIX;
}

static void explain_miss(Enricher *enricher, Slice key, Slice shown) {
    unsigned mended =
        miss_hints_try(enricher->hints, enricher->table, key, &enricher->writer.scratch);
    if (!enricher->reader->window.document->needs_redo) {
        misses_note(enricher->trial ? enricher->trial->misses : lookup_of(enricher)->misses, shown,
                    mended);
        return;
    }
    pack_text(&enricher->miss_log, slice_head(shown, MAX_MISSED_KEY_SIZE + 1));
    pack_count(&enricher->miss_log, mended);
}

__attribute__((noinline)) static void check_header(Enricher *enricher, const Element *element) {
    if (result_fits_header(&enricher->result) && writer_may_warn(&enricher->writer, ONCE_HEADER))
        warn_of_header_as_row(&enricher->result, enricher->writer.warnings,
                              place_of(enricher, element));
}

/* Counts the result's latest key, which has missed. */
__attribute__((noinline)) static void note_miss(Enricher *enricher, const Element *element) {
    size_t index = enricher->result.next - 1;
    Lookup *lookup = lookup_of(enricher);
    Slice key = enricher->key_builder.keys.items[index],
          shown = enricher->key_builder.shown.items[index];
    if (enricher->logs_hits)
        hit_log_add_miss(enricher->hit_log,
                         &(KeyOutcome){.bound = enricher->writer.bound,
                                       .offset = element->start,
                                       .rank = enricher->rank,
                                       .parts = key_builder_parts(&enricher->key_builder, index)});
    if (key.data == unreadable_key || key.data == unknown_key) {
        note_unreadable(enricher, element, index);
        return;
    }
    enricher->counts.misses++;
    enricher->counts.empty += key.size == 0 && lacks_a_part(enricher, shown);
    if (enricher->counts.hits == 0)
        key_sample_add(&enricher->missed, shown);
    if (lookup->misses)
        explain_miss(enricher, key, shown);
    check_header(enricher, element);
}

/* Starts a batch with `count` targets, or fewer once the keys after the first one's take more than
 * `max_size` bytes. */
static bool make_batch(Enricher *enricher, const Match *targets, size_t count, size_t max_size) {
    key_builder_clear(&enricher->key_builder);
    FOR_EACH (part, enricher->key_builder.parts)
        part->trim_cache = (TrimCache){0};
    enricher->logs_hits = enricher->hit_log && hit_log_is_on(enricher->hit_log);
    enricher->key_builder.keeps_parts = enricher->logs_hits;
    if (!VECTOR_RESERVE(enricher->key_ends, count))
        return FAIL_MEMORY(error_of(enricher));
    size_t made = 0;
    for (size_t first_size = 0;
         made < count && key_builder_size(&enricher->key_builder) - first_size <= max_size;
         made++) {
        /* Outside a record, a faulty key waits for its turn, as the first of the next batch. */
        if (!make_keys(enricher, &targets[made])) {
            if (made == 0 || max_size == SIZE_MAX ||
                error_of(enricher)->code == XMLENRICH_ERROR_MEMORY)
                return false;
            break;
        }
        enricher->key_ends.items[made] = enricher->key_builder.keys.count;
        first_size = made ? first_size : key_builder_size(&enricher->key_builder);
    }
    if (!float_keys_adapt(enricher->table, &enricher->key_builder, error_of(enricher)))
        return false;
    enricher->batch_size = made;
    enricher->batch_done = 0;
    /* Documents that take turns are the command's, whose result must not depend on -j. */
    enricher->result.is_patient = enricher->reader->window.document->await_turn != NULL;
    lookup_result_start(&enricher->result, enricher->table, &enricher->key_builder.keys,
                        &enricher->key_builder.shown);
    return true;
}

/* Logs the key that has just hit, with the values of its own rows. */
__attribute__((noinline)) static bool log_hit(Enricher *enricher, const Match *target) {
    if (!enricher->reader->window.document->hits.write)
        return true;
    ValueRows *values = &enricher->hit_values;
    value_rows_clear(values);
    value_rows_add(values, &enricher->result);
    TargetValues rows = value_rows_slice(values, 0, values->values.count);
    if (!values->failed)
        value_rows_flatten(values, &rows);
    if (values->failed)
        return FAIL_MEMORY(error_of(enricher));
    KeyOutcome outcome = {.bound = enricher->writer.bound,
                          .offset = target->element.start,
                          .rank = enricher->rank,
                          .parts =
                              key_builder_parts(&enricher->key_builder, enricher->result.next - 1),
                          .values = rows.values};
    hit_log_add(enricher->hit_log, &outcome);
    return true;
}

__attribute__((noinline)) static bool fail_look_up(Enricher *enricher, const Match *target) {
    const LookupResult *result = &enricher->result;
    bool *database_was_away = enricher->reader->window.document->database_was_away;
    if (database_was_away)
        *database_was_away = lookup_result_found_database_away(result);
    return FAIL(error_of(enricher), result->error.code, place_of(enricher, &target->element), "%s",
                result->error.message);
}

/* Looks up the next key, which is `target`'s, and counts it. */
static inline bool look_up(Enricher *enricher, const Match *target) {
    LookupResult *result = &enricher->result;
    if (!lookup_result_find_next(result))
        return fail_look_up(enricher, target);
    if (enricher->trial)
        trial_note_key(enricher->trial, enricher->table,
                       key_builder_parts(&enricher->key_builder, result->next - 1));
    if (!lookup_result_is_hit(result)) {
        note_miss(enricher, &target->element);
        return true;
    }
    enricher->counts.hits++;
    enricher->counts.inexact += result->inexact;
    if (result->inexact && enricher->table->header_is_prefix)
        check_header(enricher, &target->element);
    return !enricher->logs_hits || enricher->max_copies || log_hit(enricher, target);
}

/* The memory of the edits, and of the hits and misses to report, that have not been written out. */
static inline size_t waiting_size(const Enricher *enricher) {
    return edits_waiting_size(enricher->writer.edits) +
           (enricher->logs_hits ? enricher->hit_log->text.size : 0);
}

/* A page's edits are checked, and so spliced, all at once. */
bool enricher_is_full(const Enricher *enricher) {
    return waiting_size(enricher) > enricher->full_size && !writer_is_html(&enricher->writer);
}

void enricher_note_spliced(Enricher *enricher) {
    enricher->full_size = waiting_size(enricher) + SPLICE_SIZE;
}

/* Fails if `size`, the memory of `what`, is too much to add to. */
static inline bool check_hold(const Enricher *enricher, const Match *target, size_t size,
                              const char *what) {
    return size <= limits_waiting_size(limits_of(enricher)) ||
           FAIL_LIMIT(limits_of(enricher), LIMIT_HOLD, what, place_of(enricher, &target->element),
                      error_of(enricher));
}

#define EDITS_HELD "the output that waits for an outer target, a record or a page to end"

static bool write_as_text(Enricher *enricher, const Match *target, TargetValues rows) {
    Writer *writer = &enricher->writer;
    const Element *element = &target->element;
    const MatchQueue *queue = &enricher->query_state->queue;
    Slice attribute = match_queue_attribute(queue, target);
    if (element->has_children && attribute.size == 0 && !element->is_untagged)
        return FAIL_AT(writer, element,
                       "writeAs text cannot change a target that has child elements");
    if (rows.ranges)
        return write_matches(writer, element, attribute, match_queue_read(queue, target->own),
                             rows);
    if (rows.count == 0)
        return true;
    value_rows_flatten(&enricher->value_rows, &rows);
    return write_text(writer, element, attribute, rows.values[0]);
}

static bool write_target(Enricher *enricher, const Match *target, TargetValues rows) {
    Writer *writer = &enricher->writer;
    const Element *element = &target->element;
    WriteAs form = lookup_of(enricher)->spec->write.form.value;
    if (enricher->value_rows.failed)
        return FAIL_MEMORY(error_of(enricher));
    if (!check_hold(enricher, target, waiting_size(enricher), EDITS_HELD))
        return false;
    if (element->is_untagged)
        rows = (TargetValues){0};
    if (form == WRITE_TEXT)
        return write_as_text(enricher, target, rows);
    Slice scope = match_queue_scope(&enricher->query_state->queue, target);
    if (form != WRITE_ATTRIBUTES)
        return neighbours_collect(&enricher->neighbours, element,
                                  rows.count / larger(writer->bound->outputs.count, 1)) &&
               (rows.count == 0 ||
                write_elements(writer, element, scope, rows, &enricher->neighbours.found));
    value_rows_flatten(&enricher->value_rows, &rows);
    return rows.count == 0 || write_attributes(writer, element, scope, rows.values);
}

static bool check_memory(const Enricher *enricher) {
    return !(enricher->value_rows.failed || writer_failed(&enricher->writer)) ||
           FAIL_MEMORY(error_of(enricher));
}

bool enricher_write_target(Enricher *enricher, const Match *target, TargetValues rows) {
    return write_target(enricher, target, rows) && check_memory(enricher);
}

/* A key whose text is unknown might hit, so it can neither remove a record nor let it pass. */
static bool fail_unknown(const Enricher *enricher, const Match *target) {
    const LookupSpec *spec = lookup_of(enricher)->spec;
    bool by_hit = spec->on_miss.value == MISS_KEEP;
    return FAIL_DOCUMENT(error_of(enricher), place_of(enricher, &target->element),
                         "this key uses an entity whose text is not in the document, so %s %s "
                         "cannot tell whether it %s; declare the entity in the DOCTYPE's "
                         "internal subset",
                         by_hit ? "onHit" : "onMiss",
                         on_miss_words[by_hit ? spec->on_hit.value : spec->on_miss.value],
                         by_hit ? "hits" : "misses");
}

/* What keeps a target or record from being written. A zeroed Obstacles has nothing. */
typedef struct {
    RecordVerdict verdict; /* of the first key with the gravest action, which may be MISS_FAIL */
    const Match *target;   /* that has this key */
    bool is_hit;           /* this key's action is that of onHit */
    bool has_unknown;      /* some key's text is unknown */
    const Match *unknown;  /* the first target that has such a key */
} Obstacles;

static bool fail_by_policy(const Enricher *enricher, const Obstacles *obstacles) {
    bool fails = obstacles->verdict.action == MISS_FAIL;
    return FAIL(error_of(enricher), fails ? XMLENRICH_ERROR_MISS : XMLENRICH_ERROR_DOCUMENT,
                place_of(enricher, &obstacles->target->element),
                "the key '%.*s' is %s the table of '%s', and %s is %s%s",
                SHOWN(obstacles->verdict.key), obstacles->is_hit ? "in" : "not in",
                lookup_of(enricher)->spec->name, obstacles->is_hit ? "onHit" : "onMiss",
                on_miss_words[obstacles->verdict.action],
                fails ? "" : ", but it lies in no recordElement");
}

/* Rejecting outranks dropping, because it loses nothing. */
static bool is_graver(OnMiss action, OnMiss other) {
    static const int ranks[] = {
        [MISS_KEEP] = 0, [MISS_DROP] = 1, [MISS_REJECT] = 2, [MISS_FAIL] = 3};
    return ranks[action] > ranks[other];
}

/* Under onMultiple repeat: notes the rows that the latest key found, whose values are those in
 * `value_rows` from `start` on. */
__attribute__((noinline)) static bool note_key_rows(Enricher *enricher, const Match *target,
                                                    size_t start) {
    const LookupResult *result = &enricher->result;
    KeyRows rows = {start, enricher->value_rows.values.count, result->matches.count};
    for (const Row *row = result->rows.first; row; row = rows_next(result->rows, row))
        rows.count++;
    if (enricher->max_copies == 0)
        return rows.count < 2 ||
               FAIL_DOCUMENT(error_of(enricher), place_of(enricher, &target->element),
                             "the key '%.*s' has %zu rows, and onMultiple is repeat, but it lies "
                             "in no recordElement",
                             SHOWN(result->shown->items[result->next - 1]), rows.count);
    if (rows.count && __builtin_mul_overflow(enricher->copies, rows.count, &enricher->copies))
        enricher->copies = SIZE_MAX;
    if (!VECTOR_RESERVE(enricher->key_rows, result->next))
        return FAIL_MEMORY(error_of(enricher));
    enricher->key_rows.items[result->next - 1] = rows;
    return true;
}

/* Before a target or record gets the values of one more key. The rows of one key may have any size,
 * since the table has them. */
__attribute__((noinline)) static bool check_values(Enricher *enricher, const Match *target) {
    size_t size = larger(value_rows_size(&enricher->value_rows), enricher->result.copies.used);
    return check_hold(enricher, target, size, "the list of values of this target or record") &&
           check_hold(enricher, target, waiting_size(enricher), EDITS_HELD);
}

/* Looks up one target's keys, which end at the index `end`, and adds their values to
 * `value_rows`. */
static inline bool look_up_target_keys(Enricher *enricher, const Match *target, size_t end,
                                       Obstacles *obstacles) {
    const LookupSpec *spec = lookup_of(enricher)->spec;
    const KeyBuilder *key_builder = &enricher->key_builder;
    while (enricher->result.next < end) {
        size_t key = enricher->result.next, start = enricher->value_rows.values.count;
        bool holds_any = start || enricher->logs_hits || enricher->result.copies.used;
        if ((holds_any && !check_values(enricher, target)) || !look_up(enricher, target))
            return false;
        bool hit = lookup_result_is_hit(&enricher->result);
        OnMiss action = hit ? spec->on_hit.value : spec->on_miss.value;
        if (!hit && key_builder->keys.items[key].data == unknown_key) {
            if (!obstacles->has_unknown)
                obstacles->unknown = target;
            obstacles->has_unknown = !keeps_all(spec);
            if (spec->repeats_records && !note_key_rows(enricher, target, start))
                return false;
            continue;
        }
        if (action == MISS_FAIL && enricher->trial) {
            enricher->counts.spared++;
            action = MISS_KEEP;
        }
        if (action != MISS_KEEP && is_graver(action, obstacles->verdict.action)) {
            obstacles->verdict = (RecordVerdict){action, key_builder->shown.items[key]};
            obstacles->target = target;
            obstacles->is_hit = hit;
        }
        if (enricher->copies > enricher->max_copies)
            continue;
        value_rows_add(&enricher->value_rows, &enricher->result);
        if (key_builder->locates_matches)
            value_rows_locate(&enricher->value_rows, key_builder->ranges.items[key]);
        if (spec->repeats_records && !note_key_rows(enricher, target, start))
            return false;
    }
    return true;
}

/* Looks up and writes the batch's next target. */
static inline bool take_target(Enricher *enricher, const Match *target, Obstacles *obstacles) {
    ValueRows *value_rows = &enricher->value_rows;
    value_rows_clear(value_rows);
    if (enricher->result.copies.used)
        arena_empty(&enricher->result.copies);
    if (!look_up_target_keys(enricher, target, enricher->key_ends.items[enricher->batch_done++],
                             obstacles))
        return false;
    if (obstacles->target)
        return fail_by_policy(enricher, obstacles);
    if (obstacles->has_unknown)
        return fail_unknown(enricher, obstacles->unknown);
    return write_target(enricher, target,
                        value_rows_slice(value_rows, 0, value_rows->values.count));
}

/* Whether the batch can take the short way of take_plain_targets. */
static bool is_plain_batch(const Enricher *enricher) {
    const Writer *writer = &enricher->writer;
    const LookupSpec *spec = lookup_of(enricher)->spec;
    return spec->write.form.value == WRITE_ATTRIBUTES && keeps_all(spec) &&
           !spec->repeats_records && table_is_exact(enricher->table) && !spec->match_empty.value &&
           writer->bound->is_direct && !writer_checks_names(writer) &&
           !writer_guards_scripts(writer) && !enricher->logs_hits && !enricher->trial;
}

/* Takes targets of the batch for as long as each has one key, which is in one row or in none, and
 * has no attribute that could be an output. Returns how many, at most `count`. */
__attribute__((noinline, flatten)) static size_t
take_plain_targets(Enricher *enricher, const Match *targets, size_t count) {
    LookupResult *result = &enricher->result;
    const BoundLookup *bound = enricher->writer.bound;
    const size_t *key_ends = enricher->key_ends.items + enricher->batch_done;
    size_t most_text = enricher->writer.edits->text.size + SPLICE_SIZE, taken = 0;
    for (count = smaller(count, enricher->batch_size - enricher->batch_done);
         taken < count && key_ends[taken] == result->next + 1 &&
         !(targets[taken].element.name_bits & bound->name_bits) &&
         enricher->writer.edits->text.size < most_text;
         taken++) {
        Rows rows = lookup_result_peek_exact(result);
        if (rows.first != rows.last || (!rows.first && bound->has_fallback))
            break;
        result->next++;
        if (rows.first) {
            enricher->counts.hits++;
            write_new_attributes(&enricher->writer, &targets[taken].element, rows.first);
        } else {
            result->rows.first = NULL;
            note_miss(enricher, &targets[taken].element);
        }
    }
    enricher->batch_done += taken;
    return taken;
}

bool enricher_take(Enricher *enricher, const Match *targets, size_t *count) {
    Obstacles obstacles = {0};
    size_t all = *count;
    enricher->copies = enricher->max_copies = 0;
    bool is_plain = false;
    for (*count = 0; *count < all && !(*count && enricher_is_full(enricher));) {
        const Match *target = &targets[*count];
        if (enricher->batch_done == enricher->batch_size) {
            if (!make_batch(enricher, target, smaller(all - *count, BATCH_TARGETS), BATCH_SIZE))
                return false;
            is_plain = is_plain_batch(enricher);
        }
        bool has_room = waiting_size(enricher) <= limits_waiting_size(limits_of(enricher));
        size_t plain =
            is_plain && has_room ? take_plain_targets(enricher, target, all - *count) : 0;
        if (plain == 0 && !take_target(enricher, target, &obstacles))
            return false;
        *count += larger(plain, 1);
    }
    return check_memory(enricher);
}

bool enricher_write_record(Enricher *enricher, const Match *targets, size_t count) {
    const size_t *ends = enricher->value_ends.items;
    for (size_t i = 0, start = 0; i < count; start = ends[i++])
        if (!write_target(enricher, &targets[i],
                          value_rows_slice(&enricher->value_rows, start, ends[i])))
            return false;
    return check_memory(enricher);
}

/* A target that is removed still claims its existing siblings, so that no other target gets
 * them. */
static bool pass_over_record(Enricher *enricher, const Match *targets, size_t count) {
    for (size_t i = 0; enricher->query_state->existing && i < count; i++)
        if (!neighbours_collect(&enricher->neighbours, &targets[i].element, 0))
            return false;
    return true;
}

bool enricher_look_up_record(Enricher *enricher, const Match *targets, size_t count,
                             RecordVerdict *verdict) {
    if (!make_batch(enricher, targets, count, SIZE_MAX))
        return false;
    enricher->batch_done = count;
    if (!VECTOR_RESERVE(enricher->value_ends, count))
        return FAIL_MEMORY(error_of(enricher));
    Obstacles obstacles = {0};
    enricher->copies = enricher->max_copies ? 1 : 0;
    size_t logged = enricher->logs_hits ? enricher->hit_log->entries.count : 0;
    value_rows_clear(&enricher->value_rows);
    for (size_t i = 0; i < count; i++) {
        if (!look_up_target_keys(enricher, &targets[i], enricher->key_ends.items[i], &obstacles))
            return false;
        enricher->value_ends.items[i] = enricher->value_rows.values.count;
    }
    *verdict = obstacles.verdict;
    if (obstacles.target && verdict->action == MISS_FAIL)
        return fail_by_policy(enricher, &obstacles);
    if (obstacles.target && enricher->logs_hits)
        hit_log_truncate(enricher->hit_log, logged);
    if (obstacles.target)
        return pass_over_record(enricher, targets, count);
    return obstacles.has_unknown ? fail_unknown(enricher, obstacles.unknown)
                                 : check_memory(enricher);
}

bool enricher_report(const Enricher *enricher, bool adds_counts) {
    Lookup *lookup = lookup_of(enricher);
    if (adds_counts)
        counts_add(&lookup->counts, &enricher->counts);
    for (size_t i = 0; lookup->counts.hits == 0 && i < enricher->missed.count; i++)
        key_sample_add(&lookup->missed, slice_of(enricher->missed.keys[i]));
    const Selector *selector = &enricher->reader->selector;
    for (size_t i = 0; i < selector->count; i++)
        if (selector->states[i].query == &lookup->records)
            target_stats_merge(&lookup->record_stats, selector->states[i].target_stats);
    bool any = false;
    for (size_t i = 0; i < enricher->query_state->target_count; i++) {
        target_stats_merge(&lookup->target_stats[i], &enricher->query_state->target_stats[i]);
        any |= enricher->query_state->target_stats[i].matches > 0;
    }
    return any;
}

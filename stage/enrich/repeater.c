#include "enrich/repeater.h"

/* The state while the copies of one record are made. */
typedef struct {
    Repeater *repeater;
    Enricher *enricher;
    const Element *record;
    const Match *targets;
    size_t count;  /* of `targets` */
    Buffer *out;   /* the text of the lookup's edits */
    size_t start;  /* of the first copy in `out` */
    size_t copied; /* the offset up to which the record is in the latest copy */
    size_t line;   /* that the HitLog gives to the end of `out` */
} Copying;

void repeater_init(Repeater *repeater, Enricher *enricher) {
    *repeater = (Repeater){.enricher = enricher};
}

void repeater_reset(Repeater *repeater) {
    repeater->unspliced = repeater->space_size = repeater->space_end = 0;
}

void repeater_free(Repeater *repeater) {
    free(repeater->chosen.items);
    value_rows_free(&repeater->target_rows);
    edits_free(&repeater->copy_edits);
}

/* Moves `space` on, so that it ends at the offset `end`. */
static void follow_space(Repeater *repeater, size_t end) {
    const Window *window = repeater->enricher->writer.window;
    end = smaller(end, window_end(window));
    if (end <= repeater->space_end)
        return;
    size_t start = end;
    while (start > repeater->space_end && end - start < MAX_REPEATED_SPACE &&
           is_xml_space(*window_at(window, start - 1)))
        start--;
    size_t size = end - start;
    size_t kept =
        start == repeater->space_end ? smaller(repeater->space_size, MAX_REPEATED_SPACE - size) : 0;
    memmove(repeater->space, repeater->space + repeater->space_size - kept, kept);
    memcpy(repeater->space + kept, window_at(window, start), size);
    repeater->space_size = kept + size;
    repeater->space_end = end;
}

void repeater_note_spliced(Repeater *repeater, size_t end) {
    repeater->unspliced = 0;
    follow_space(repeater, end);
}

static const Document *document_of(const Repeater *repeater) {
    return repeater->enricher->writer.window->document;
}

size_t repeater_max_copies(const Repeater *repeater, const Element *record) {
    size_t hold = document_of(repeater)->limits->of[LIMIT_HOLD];
    return larger(hold / (record->end - record->start), 1);
}

/* ---- One combination of rows ---- */

static size_t key_count(const Copying *copying) {
    return copying->enricher->key_builder.keys.count;
}

static size_t first_key_of(const Copying *copying, size_t target) {
    return target ? copying->enricher->key_ends.items[target - 1] : 0;
}

/* The last key changes fastest, as the last table does in nested joins. */
static void choose_next(const Copying *copying) {
    size_t *chosen = copying->repeater->chosen.items;
    for (size_t key = key_count(copying); key-- > 0; chosen[key] = 0)
        if (++chosen[key] < copying->enricher->key_rows.items[key].count)
            return;
}

/* The values of the key's chosen row, or its defaults. */
static TargetValues chosen_row(const Copying *copying, size_t key) {
    KeyRows rows = copying->enricher->key_rows.items[key];
    size_t width = (rows.end - rows.start) / larger(rows.count, 1);
    size_t start = rows.start + width * copying->repeater->chosen.items[key];
    return value_rows_slice(&copying->enricher->value_rows, start, start + width);
}

/* The Writer may change the values that it is given, so it gets duplicates. */
static bool write_chosen(const Copying *copying, size_t target) {
    ValueRows *rows = &copying->repeater->target_rows;
    rows->bound = copying->enricher->writer.bound;
    value_rows_clear(rows);
    for (size_t key = first_key_of(copying, target); key < first_key_of(copying, target + 1);
         key++) {
        TargetValues row = chosen_row(copying, key);
        bool ok = !row.ranges || VECTOR_ADD(rows->ranges, *row.ranges);
        for (size_t i = 0; ok && i < row.count; i++)
            ok = VECTOR_ADD(rows->values, row.values[i]);
        if (!ok)
            return FAIL_MEMORY(document_of(copying->repeater)->error);
    }
    return enricher_write_target(copying->enricher, &copying->targets[target],
                                 value_rows_slice(rows, 0, rows->values.count));
}

static bool write_all_chosen(const Copying *copying) {
    Writer *writer = &copying->enricher->writer;
    /* To the writer, each copy's elements are ones that it has not met. */
    memset(writer->written_on, 0, writer->bound->outputs.count * sizeof *writer->written_on);
    writer->scope_serial = 0;
    for (size_t target = 0; target < copying->count; target++)
        if (!write_chosen(copying, target))
            return false;
    return true;
}

/* `outcome` has the target's place. */
static void log_hits(const Copying *copying, size_t target, KeyOutcome outcome) {
    Enricher *enricher = copying->enricher;
    outcome.bound = enricher->writer.bound;
    outcome.rank = enricher->rank;
    for (size_t key = first_key_of(copying, target); key < first_key_of(copying, target + 1);
         key++) {
        outcome.parts = key_builder_parts(&enricher->key_builder, key);
        outcome.values = chosen_row(copying, key).values;
        if (enricher->key_rows.items[key].count && document_of(copying->repeater)->hits.write)
            hit_log_add(enricher->hit_log, &outcome);
    }
}

/* ---- The text of a copy ---- */

/* The end of the copies so far, for the HitLog. */
static KeyOutcome end_of_copies(const Copying *copying) {
    return (KeyOutcome){.offset = copying->record->start,
                        .inset = 1 + copying->out->size - copying->start,
                        .rank = copying->enricher->rank};
}

/* Has hits in the text that is added next count as being on the line of `offset`. */
static void continue_on_line_of(Copying *copying, size_t offset) {
    Enricher *enricher = copying->enricher;
    size_t line =
        enricher->logs_hits ? window_line(enricher->writer.window, offset) : copying->line;
    KeyOutcome place = end_of_copies(copying);
    if (line != copying->line)
        hit_log_shift_lines(enricher->hit_log, &place, (ptrdiff_t)(line - copying->line));
    copying->line = line;
}

static void add_unedited(Copying *copying, size_t end) {
    const Window *window = copying->enricher->writer.window;
    while (copying->copied < end) {
        size_t stop = copying->enricher->logs_hits ? copying->copied + 1 : end;
        while (stop < end && *window_at(window, stop - 1) != '\n' &&
               *window_at(window, stop - 1) != '\r')
            stop++;
        buffer_add(copying->out, window_between(window, copying->copied, stop));
        copying->copied = stop;
        continue_on_line_of(copying, stop);
    }
}

/* Adds the record up to the offset `end`, with the copy's edits that start no later. */
static void add_edited(Copying *copying, size_t end) {
    EditList *list = &copying->repeater->copy_edits;
    for (; list->done < list->edits.count && list->edits.items[list->done].offset <= end;
         list->done++) {
        const Edit *edit = &list->edits.items[list->done];
        add_unedited(copying, edit->offset);
        buffer_add(copying->out, buffer_part(&list->text, edit->start, edit->size));
        copying->copied += edit->removed;
        continue_on_line_of(copying, copying->copied);
    }
    add_unedited(copying, end);
}

/* Ends a copy in an HTML page, and says where its outermost elements are meant to stand. The
 * placements from `first` on are those of the copy's edits. False if memory ran out. */
static bool finish_in_page(const Copying *copying, size_t first) {
    Writer *writer = &copying->enricher->writer;
    Placements *placements = &writer->placements;
    const PageElement *record = page_element(writer->page, copying->record->serial);
    size_t outermost = 1;
    for (size_t i = first; i < placements->count; i++)
        outermost += placements->items[i].parent == record->parent;
    /* A new sibling has closed the record already, and some elements are closed by their like. */
    if (record->is_open && outermost == 1 &&
        !slice_is_among(slice_of(gumbo_normalized_tagname(record->tag)),
                        "li dt dd p option tr td th "))
        page_add_end_tags(writer->page, writer->window, copying->record->serial, copying->out);
    for (placements->count = first; outermost; outermost--)
        if (!VECTOR_ADD(*placements,
                        (Placement){.offset = copying->record->start, .parent = record->parent}))
            return false;
    return true;
}

/* Puts the edits for the chosen rows in `copy_edits`. */
static bool make_copy_edits(const Copying *copying) {
    Repeater *repeater = copying->repeater;
    Enricher *enricher = copying->enricher;
    Writer *writer = &enricher->writer;
    EditList *document_edits = writer->edits;
    edits_clear(&repeater->copy_edits);
    writer->edits = &repeater->copy_edits;
    enricher->neighbours.copied_record = copying->record;
    bool ok = write_all_chosen(copying);
    enricher->neighbours.copied_record = NULL;
    writer->edits = document_edits;
    return ok && (!repeater->copy_edits.text.failed || FAIL_MEMORY(document_of(repeater)->error));
}

static bool add_copy(Copying *copying) {
    Repeater *repeater = copying->repeater;
    Enricher *enricher = copying->enricher;
    Writer *writer = &enricher->writer;
    size_t placed = writer->placements.count;
    if (!make_copy_edits(copying))
        return false;
    copying->copied = copying->record->start;
    for (size_t target = 0; enricher->logs_hits && target < copying->count; target++) {
        add_edited(copying, copying->targets[target].element.start);
        log_hits(copying, target, end_of_copies(copying));
    }
    add_edited(copying, copying->record->end);
    bool ok = !writer_is_html(writer) || finish_in_page(copying, placed);
    buffer_add(copying->out, (Slice){repeater->space, repeater->space_size});
    continue_on_line_of(copying, copying->record->start);
    return (ok && !copying->out->failed) || FAIL_MEMORY(document_of(repeater)->error);
}

/* ---- A record that an earlier run has repeated ---- */

/* A quick test: if it is false, the record has none of the values that the lookup writes. */
static bool may_have_values(const Copying *copying) {
    const Enricher *enricher = copying->enricher;
    const BoundLookup *bound = enricher->writer.bound;
    if (bound->lookup->spec->write.form.value != WRITE_ATTRIBUTES)
        return enricher->neighbours.existing.items.count > 0;
    for (size_t target = 0; target < copying->count; target++)
        if (copying->targets[target].element.name_bits & bound->name_bits)
            return true;
    return false;
}

/* Whether a key that has several rows would get any value from its chosen one. */
static bool has_chosen_value(const Copying *copying) {
    for (size_t key = 0; key < key_count(copying); key++) {
        TargetValues row = chosen_row(copying, key);
        for (size_t i = 0; copying->enricher->key_rows.items[key].count > 1 && i < row.count; i++)
            if (row.values[i].size)
                return true;
    }
    return false;
}

/* Looks for a combination all of whose values the record has. That one is then chosen, or else the
 * first. False if memory ran out; any other failure is left for the real writing to meet. */
static bool find_own_rows(const Copying *copying, bool *is_found) {
    Writer *writer = &copying->enricher->writer;
    Error *error = document_of(copying->repeater)->error;
    size_t placed = writer->placements.count;
    for (size_t i = 0; i < copying->enricher->copies; i++, choose_next(copying)) {
        if (!has_chosen_value(copying))
            continue;
        writer->only_adds = true;
        bool ok = make_copy_edits(copying);
        writer->only_adds = false;
        writer->placements.count = placed;
        if (!ok && error->code == XMLENRICH_ERROR_MEMORY)
            return false;
        if (!ok)
            *error = (Error){0};
        if ((*is_found = ok && copying->repeater->copy_edits.edits.count == 0))
            break;
    }
    return true;
}

/* A record that has the values of one of its rows may be a copy from an earlier run, or may have
 * them by chance, so onExisting decides. Sets `*stays` if it is not to be repeated. */
static bool check_not_repeated(const Copying *copying, bool *stays) {
    Writer *writer = &copying->enricher->writer;
    const LookupSpec *spec = writer->bound->lookup->spec;
    bool is_found = false;
    if (writer_existing_policy(writer) == POLICY_FAIL || !may_have_values(copying))
        return true;
    if (!find_own_rows(copying, &is_found))
        return false;
    if (!is_found)
        return true;
    if (!spec->on_existing.given)
        return FAIL_AT(writer, copying->record,
                       "this record has the values of one of its rows, as if an earlier run had "
                       "repeated it; set onExisting to keep to leave such records as they are, or "
                       "to replace to repeat them");
    if ((*stays = spec->on_existing.value == EXISTING_KEEP))
        return true;
    memset(copying->repeater->chosen.items, 0, key_count(copying) * sizeof(size_t));
    if (writer_may_warn(writer, ONCE_REPEATED))
        send_warning(writer->warnings, window_place(writer->window, copying->record->start),
                     "this record has the values of one of its rows, as if an earlier run had "
                     "repeated it, and is repeated again, as are any later ones; onExisting keep "
                     "leaves such records as they are");
    return true;
}

/* ---- All the copies ---- */

static bool fail_hold(const Copying *copying) {
    const Document *document = document_of(copying->repeater);
    return FAIL_LIMIT(
        document->limits, LIMIT_HOLD, "this record, repeated for each combination of its rows,",
        window_place(copying->enricher->writer.window, copying->record->start), document->error);
}

static bool add_copies(Copying *copying) {
    Repeater *repeater = copying->repeater;
    Enricher *enricher = copying->enricher;
    Writer *writer = &enricher->writer;
    size_t hold = document_of(repeater)->limits->of[LIMIT_HOLD];
    if (copying->record->depth == 1)
        return FAIL_AT(writer, copying->record,
                       "onMultiple repeat cannot repeat the root element; give recordElement a "
                       "path below it, or set onMultiple to all");
    /* Each copy takes time for each key, and a composite key can have more keys than bytes. */
    if (enricher->copies > smaller(enricher->max_copies, hold / larger(key_count(copying), 1)))
        return fail_hold(copying);
    bool stays = false;
    if (!check_not_repeated(copying, &stays) || stays)
        return stays;
    size_t earlier = writer_is_html(writer) ? repeater->unspliced : 0;
    follow_space(repeater, copying->record->start);
    if (enricher->logs_hits)
        copying->line = window_line(writer->window, copying->record->start);
    for (size_t i = 1; i < enricher->copies; i++, choose_next(copying)) {
        if (!add_copy(copying))
            return false;
        if (earlier + copying->out->size - copying->start > hold)
            return fail_hold(copying);
    }
    edit_add(writer->edits, copying->record->start, 0, copying->start);
    repeater->unspliced += copying->out->size - copying->start;
    enricher->counts.added += enricher->copies - 1;
    return true;
}

bool repeater_write(Repeater *repeater, const Element *record, const Match *targets, size_t count) {
    Enricher *enricher = repeater->enricher;
    Buffer *out = &enricher->writer.edits->text;
    Copying copying = {repeater, enricher, record, targets, count, out, .start = out->size};
    for (repeater->chosen.count = 0; repeater->chosen.count < key_count(&copying);)
        if (!VECTOR_ADD(repeater->chosen, 0))
            return FAIL_MEMORY(document_of(repeater)->error);
    if (enricher->copies > 1 && !add_copies(&copying))
        return false;
    for (size_t target = 0; enricher->logs_hits && target < count; target++)
        log_hits(&copying, target, (KeyOutcome){.offset = targets[target].element.start});
    return write_all_chosen(&copying);
}

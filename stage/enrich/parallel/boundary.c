#include "enrich/parallel/boundary.h"

#include "base/packing.h"
#include "table/index.h"

#define FOR_EACH_PASS(pass, chain)                                                                 \
    for (Pass *pass = (chain)->passes; pass < (chain)->passes + (chain)->count; pass++)

/* A state is compared after every chunk, so it must be much smaller than one. */
enum { MAX_TREE_SIZE = 32 << 10 };

/* Hits and rejects have line numbers, which are not known until the chunks before are done. A
 * database has one connection. Indentation and a page's <base> look across boundaries. */
static bool pass_may_skip(const Pass *pass) {
    const Selector *selector = &pass->reader.selector;
    const Document *document = pass->reader.window.document;
    if (hit_log_is_on(&pass->hit_log) || pass->splicer.journal || pass->document_rows.query_state ||
        (selector->tracker && selector->tracker->existing->window) ||
        (selector->addresses.wants_bases && document->runs_scripts))
        return false;
    for (size_t i = 0; i < pass->count; i++)
        if (pass->enrichers[i].table->type == &per_key_sql_index)
            return false;
    for (size_t i = 0; i < selector->count; i++)
        if (selector->states[i].query->scope == SCOPE_DOCUMENT)
            return false;
    return document->marker && document->format != FORMAT_HTML &&
           !(pass->reader.scanner.gave_up && selector->serial);
}

bool chain_may_skip(const PassChain *chain) {
    FOR_EACH_PASS (pass, chain)
        if (!pass_may_skip(pass))
            return false;
    return true;
}

static bool pass_is_at_rest(const Pass *pass) {
    const Reader *reader = &pass->reader;
    const Selector *selector = &reader->selector;
    size_t end = window_end(&reader->window);
    for (size_t i = 0; i < selector->count; i++)
        if (selector->states[i].search &&
            tree_size(&selector->states[i].search->builder.tree) > MAX_TREE_SIZE)
            return false;
    return !reader->scanner.gave_up && selector->depth && !selector_is_listening(selector) &&
           reader->scanner.at == end && reader_oldest_needed(reader) == end &&
           pass->splicer.copied == end && transcoder_is_at_rest(&pass->transcoder);
}

bool chain_settle(PassChain *chain, bool *is_at_rest) {
    *is_at_rest = true;
    FOR_EACH_PASS (pass, chain) {
        if (pass->reader.selector.has_searches && !reader_settle(&pass->reader))
            return false;
        *is_at_rest &= pass_is_at_rest(pass);
    }
    return true;
}

/* ---- The state ---- */

static void describe_tree(const TreeSearch *search, Buffer *state) {
    const Tree *tree = &search->builder.tree;
    pack_count(state, tree->nodes.count);
    for (NodeId id = 0; id < tree->nodes.count; id++) {
        const TreeNode *node = tree_node(tree, id);
        bool is_summary = node->kind == NODE_SUMMARY;
        bool counts =
            is_summary && search->evaluator.plan->steps.items[node->step]->need == NEED_COUNT;
        pack_count(state, node->depth);
        pack_count(state, node->kind);
        pack_count(state, is_summary ? node->step : node->bits);
        pack_count(state, counts ? node->count : node->is_target);
        pack_text(state, node->has_text ? tree_text(tree, id) : SLICE(""));
        if (!tree->has_details)
            continue;
        const XmlBase *base = tree->details.items[id].origin.xml_base;
        pack_text(state, tree_name(tree, id));
        pack_text(state, tree_uri(tree, id));
        pack_text(state, base ? base->url.text : SLICE(""));
        pack_count(state, tree->details.items[id].origin.kind);
    }
}

/* What is known of the earlier children of the innermost open element. */
static void describe_siblings(const Neighbours *neighbours, size_t depth, Buffer *state) {
    size_t parent = VECTOR_LAST(neighbours->existing.open).serial;
    ParentState known = depth + 1 < neighbours->parents.count ? neighbours->parents.items[depth + 1]
                                                              : (ParentState){0};
    pack_count(state, known.parent == parent ? 1U + known.writes : 0);
    pack_count(state, known.far_parent == parent);
}

void chain_describe_state(const PassChain *chain, Buffer *state) {
    buffer_clear(state);
    FOR_EACH_PASS (pass, chain) {
        const Selector *selector = &pass->reader.selector;
        const Window *window = &pass->reader.window;
        pack_count(state, window_follows_cr(window, window_end(window)));
        pack_count(state, pass->splicer.tail[1] == ']' ? 1U + (pass->splicer.tail[0] == ']') : 0);
        pack_count(state, pass->splicer.brackets);
        FOR_EACH (candidate, selector->matcher.candidates)
            pack_count(state, smaller(candidate->count, candidate->stream_step->position));
        for (size_t i = 0; i < selector->count; i++)
            if (selector->states[i].search)
                describe_tree(selector->states[i].search, state);
        if (selector->tracker)
            describe_siblings(&pass->enrichers->neighbours, selector->depth, state);
        for (size_t i = 0; i < pass->count; i++)
            pack_count(state, pass->enrichers[i].key_builder.long_read);
    }
}

void chain_mark_depth(PassChain *chain) {
    FOR_EACH_PASS (pass, chain) {
        Scanner *scanner = &pass->reader.scanner;
        scanner->least_open = pass->mark.depth = scanner->open.count;
    }
}

bool chain_is_at_mark(const PassChain *chain) {
    FOR_EACH_PASS (pass, chain) {
        const Scanner *scanner = &pass->reader.scanner;
        if (scanner->least_open != pass->mark.depth || scanner->open.count != pass->mark.depth)
            return false;
    }
    return true;
}

/* ---- Counting ---- */

/* What one pass made of a chunk. */
typedef struct {
    WindowAdvance advance;
    size_t expanded, stray_codes;
    Forgiven forgiven;
    bool changed;
} PassTally;

void chain_begin_chunk(PassChain *chain) {
    chain_mark_depth(chain);
    FOR_EACH_PASS (pass, chain) {
        Reader *reader = &pass->reader;
        pass->mark.offset = window_end(&reader->window);
        pass->mark.place = window_place(&reader->window, pass->mark.offset);
        reader->scanner.subset.expanded = pass->transcoder.decoder.forgiven = 0;
        reader->forgiven = (Forgiven){0};
        pass->splicer.changed = false;
        for (Enricher *enricher = pass->enrichers; enricher < pass->enrichers + pass->count;
             enricher++) {
            enricher->counts = (Counts){0};
            enricher->missed.count = 0;
            buffer_clear(&enricher->miss_log);
        }
        for (size_t i = 0; i < reader->selector.count; i++)
            for (size_t n = 0; n < reader->selector.states[i].target_count; n++) {
                TargetStats *stats = &reader->selector.states[i].target_stats[n];
                stats->matches = stats->paths.size = 0;
            }
    }
}

static PassTally tally_of(Pass *pass) {
    Window *window = &pass->reader.window;
    Place start = pass->mark.place, end = window_place(window, window_end(window));
    return (PassTally){.advance = {window_end(window) - pass->mark.offset, end.line - start.line,
                                   end.column - (end.line == start.line ? start.column : 1),
                                   window->has_stray_bytes},
                       .expanded = pass->reader.scanner.subset.expanded,
                       .stray_codes = transcoder_forgiven(&pass->transcoder),
                       .forgiven = pass->reader.forgiven,
                       .changed = pass->splicer.changed};
}

static void pack_counts(const Pass *pass, Buffer *tally) {
    for (const Enricher *enricher = pass->enrichers; enricher < pass->enrichers + pass->count;
         enricher++) {
        buffer_add(tally, (Slice){(const char *)&enricher->counts, sizeof enricher->counts});
        pack_count(tally, enricher->missed.count);
        for (size_t i = 0; i < enricher->missed.count; i++)
            pack_text(tally, slice_of(enricher->missed.keys[i]));
        pack_text(tally, buffer_slice(&enricher->miss_log));
        tally->failed |= enricher->miss_log.failed;
    }
    const Selector *selector = &pass->reader.selector;
    for (size_t i = 0; i < selector->count; i++)
        for (size_t n = 0; n < selector->states[i].target_count; n++) {
            pack_count(tally, selector->states[i].target_stats[n].matches);
            pack_text(tally, buffer_slice(&selector->states[i].target_stats[n].paths));
        }
}

/* A tally is the PassTally of each pass, and then the other counts of each. */
void chain_end_chunk(PassChain *chain, Buffer *tally) {
    buffer_clear(tally);
    FOR_EACH_PASS (pass, chain) {
        PassTally own = tally_of(pass);
        buffer_add(tally, (Slice){(const char *)&own, sizeof own});
    }
    FOR_EACH_PASS (pass, chain)
        pack_counts(pass, tally);
}

static void unpack(Slice *tally, void *value, size_t size) {
    memcpy(value, tally->data, size);
    *tally = slice_from(*tally, size);
}

bool chain_can_skip(const PassChain *chain, Slice tally) {
    FOR_EACH_PASS (pass, chain) {
        PassTally own;
        unpack(&tally, &own, sizeof own);
        const Window *window = &pass->reader.window;
        if (pass->reader.scanner.subset.expanded + own.expanded >
            expansion_allowance(window->document->limits, window_end(window)))
            return false;
    }
    return true;
}

static void skip_bytes(Pass *pass, const PassTally *tally) {
    Reader *reader = &pass->reader;
    window_skip(&reader->window, tally->advance);
    reader->scanner.at = pass->splicer.copied = window_end(&reader->window);
    reader->scanner.subset.expanded += tally->expanded;
    pass->transcoder.decoder.forgiven += tally->stray_codes;
    for (size_t i = 0; i < FORGIVEN_COUNT; i++)
        reader->forgiven.of[i] += tally->forgiven.of[i];
    pass->splicer.changed |= tally->changed;
}

static void add_counts(Enricher *enricher, Slice *tally) {
    Counts counts;
    unpack(tally, &counts, sizeof counts);
    for (size_t count = unpack_count(tally); count--;) {
        Slice key = unpack_text(tally);
        if (enricher->counts.hits == 0)
            key_sample_add(&enricher->missed, key);
    }
    counts_add(&enricher->counts, &counts);
    for (Slice log = unpack_text(tally); log.size;) {
        Slice key = unpack_text(&log);
        misses_note(enricher->writer.bound->lookup->misses, key, (unsigned)unpack_count(&log));
    }
}

void chain_skip_chunk(PassChain *chain, Slice tally) {
    FOR_EACH_PASS (pass, chain) {
        PassTally own;
        unpack(&tally, &own, sizeof own);
        skip_bytes(pass, &own);
    }
    FOR_EACH_PASS (pass, chain) {
        for (size_t i = 0; i < pass->count; i++)
            add_counts(&pass->enrichers[i], &tally);
        const Selector *selector = &pass->reader.selector;
        for (size_t i = 0; i < selector->count; i++)
            for (size_t n = 0; n < selector->states[i].target_count; n++) {
                size_t matches = unpack_count(&tally);
                target_stats_add(&selector->states[i].target_stats[n], matches,
                                 unpack_text(&tally));
            }
    }
}

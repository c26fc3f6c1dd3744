#include "enrich/trial.h"

#include "base/packing.h"
#include "table/cell_index.h"

void trial_reset(Trial *trial) {
    misses_clear(trial->misses);
    trial->candidate_hits.count = 0;
    for (size_t kind = 0; kind < SAMPLE_KIND_COUNT; kind++) {
        trial->samples[kind].count = 0;
        buffer_clear(&trial->samples[kind].lines);
    }
    buffer_clear(&trial->scratch);
}

void trial_free(Trial *trial) {
    free(trial->candidate_hits.items);
    for (size_t kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
        buffer_free(&trial->samples[kind].lines);
    buffer_free(&trial->scratch);
}

static bool have_candidates(Trial *trial, size_t count) {
    while (trial->candidate_hits.count < count)
        if (!VECTOR_ADD(trial->candidate_hits, 0))
            return false;
    return true;
}

void trial_note_key(Trial *trial, const Table *table, const Slice *parts) {
    if (!table->cell_index)
        return;
    if (have_candidates(trial, cell_index_candidates(table->cell_index)))
        cell_index_count(table->cell_index, parts, trial->candidate_hits.items, &trial->scratch);
    else
        trial->scratch.failed = true;
}

void trial_pack(const Trial *trial, Buffer *out) {
    misses_pack(trial->misses, out);
    pack_count(out, trial->candidate_hits.count);
    FOR_EACH (hits, trial->candidate_hits)
        pack_count(out, *hits);
    for (size_t kind = 0; kind < SAMPLE_KIND_COUNT; kind++) {
        pack_text(out, buffer_slice(&trial->samples[kind].lines));
        out->failed |= trial->samples[kind].lines.failed;
    }
    out->failed |= trial->scratch.failed;
}

static bool merge_samples(EditSamples *samples, Slice lines) {
    for (; lines.size && samples->count < MAX_SAMPLES; samples->count++) {
        Slice line = slice_between(lines.data, (char *)memchr(lines.data, '\n', lines.size) + 1);
        buffer_add(&samples->lines, line);
        lines = slice_from(lines, line.size);
    }
    return !samples->lines.failed;
}

bool trial_merge(Trial *trial, Slice *packed) {
    misses_merge(trial->misses, packed);
    size_t candidates = unpack_count(packed);
    if (!have_candidates(trial, candidates))
        return false;
    for (size_t i = 0; i < candidates; i++)
        trial->candidate_hits.items[i] += unpack_count(packed);
    for (size_t kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
        if (!merge_samples(&trial->samples[kind], unpack_text(packed)))
            return false;
    return true;
}

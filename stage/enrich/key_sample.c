#include "enrich/key_sample.h"

#include "base/text.h"
#include "source/file_version.h"
#include "table/index/compiled.h"

/* The search gives only a hint, so it must be cheap. */
enum { MAX_ROWS_SEARCHED = 1000000 };

void key_sample_add(KeySample *sample, Slice key) {
    if (sample->count == MAX_SAMPLE_KEYS || key.size == 0 || key.size > MAX_SAMPLE_KEY_SIZE)
        return;
    for (size_t i = 0; i < sample->count; i++)
        if (slice_is(key, sample->keys[i]))
            return;
    *(char *)mempcpy(sample->keys[sample->count++], key.data, key.size) = '\0';
}

typedef struct {
    Slice keys[MAX_SAMPLE_KEYS];
    size_t key_count;
    const Header *header;
    unsigned *found; /* for each column, a bit for each of the keys that it has */
    size_t rows;
} ColumnSearch;

static void try_cell(ColumnSearch *search, size_t column, Slice cell) {
    cell = text_trim(cell);
    for (size_t i = 0; i < search->key_count; i++)
        search->found[column] |= (unsigned)slice_equal(cell, search->keys[i]) << i;
}

static bool take_header(void *context, const Header *header) {
    return header->count == ((const ColumnSearch *)context)->header->count;
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    (void)place;
    ColumnSearch *search = context;
    for (size_t column = 0; column < search->header->count; column++)
        try_cell(search, column, cells[column]);
    return ++search->rows < MAX_ROWS_SEARCHED;
}

static void search_source(ColumnSearch *search, const SourceSpec *source, const Limits *limits) {
    Error ignored = {0};
    source_read(&(SourceRead){.spec = source,
                              .limits = limits,
                              .warnings = &(Warnings){0},
                              .sink = {.header = take_header, .row = take_row, .context = search},
                              .error = &ignored});
}

static void search_memory(ColumnSearch *search, const Table *table) {
    Slice *values = calloc(table->width + 1, sizeof *values), key;
    for (const Row *at = NULL;
         values && search->rows++ < MAX_ROWS_SEARCHED && hash_next_key(table->rows, &at, &key);) {
        row_values(hash_find(table->rows, key).first, values, table->width);
        FOR_EACH (column, table->columns)
            try_cell(search, column->cell, values[column->value]);
    }
    free(values);
}

static bool can_read_again(const LookupSpec *lookup) {
    if (compiled_exists(lookup))
        return false;
    return lookup->source.type == &inline_rows_source ||
           (source_file(&lookup->source, 0) && !file_version_take(lookup).has_pipe);
}

Slice key_sample_find_column(const KeySample *sample, const Table *table, const Limits *limits) {
    const LookupSpec *lookup = table->lookup;
    if (sample->count == 0 || lookup->keys.count > 1 || lookup->range_count)
        return SLICE("");
    ColumnSearch search = {.key_count = sample->count,
                           .header = table->header,
                           .found = calloc(table->header->count, sizeof *search.found)};
    if (!search.found)
        return SLICE("");
    for (size_t i = 0; i < sample->count; i++)
        search.keys[i] = slice_of(sample->keys[i]);
    if (can_read_again(lookup))
        search_source(&search, &lookup->source, limits);
    else
        search_memory(&search, table);
    Slice best = SLICE("");
    int most = 0;
    for (size_t column = 0; column < table->header->count; column++) {
        int count = __builtin_popcount(search.found[column]);
        if (column != table->key_cell && count > most) {
            most = count;
            best = table->header->labels[column];
        }
    }
    free(search.found);
    return best;
}

/* The hash table, and loading a table's rows and labels. */
#include "support/job.h"
#include "table/file/stored.h"
#include "table/hash.h"

static size_t longest_chain(const HashTable *table) {
    const Row *row = NULL;
    Slice key;
    cr_assert(hash_next_key(table, &row, &key));
    size_t longest = 0;
    for (size_t i = 0; i < row->hh.tbl->num_buckets; i++)
        longest = larger(longest, row->hh.tbl->buckets[i].count);
    return longest;
}

Test(hash, finds_every_row_of_every_key) {
    enum { KEYS = 5000, ROWS = 12000 };
    HashTable *table = hash_new(1);
    char key[32 + SLACK], value[300 + SLACK];
    for (int row = 0; row < ROWS; row++) {
        snprintf(key, sizeof key, "%d", row % KEYS);
        snprintf(value, sizeof value, "%0*d", row % 200 + 1, row);
        Slice values[] = {slice_of(value)};
        cr_assert(hash_add(table, slice_of(key), values, &(RowPlace){0}));
    }
    cr_assert(hash_build(table, 1));
    for (long number = 0; number < KEYS + 10; number++) {
        snprintf(key, sizeof key, "%ld", number);
        Slice wanted = slice_of(key), found;
        Rows rows = hash_find(table, wanted);
        long expected = number;
        for (const Row *row = rows.first; row; row = rows_next(rows, row), expected += KEYS) {
            row_values(row, &found, 1);
            snprintf(value, sizeof value, "%.*s", (int)found.size, found.data);
            cr_assert_eq(strtol(value, NULL, 10), expected);
        }
        cr_assert(number < KEYS ? expected >= ROWS : !rows.first);
    }
    hash_free(table);
}

#define REPEATED "id,name\n7,Oak\n8,Ash\n7,Elm\n8,Ash\n"
#define ON_MULTIPLE(word) TARGET("//k") "<onMultiple>" word "</onMultiple>"

Test(table, repeated_keys) {
    Slice document = SLICE("<k>7</k>");
    expect_output((JobSpec){REPEATED, .lookup = ON_MULTIPLE("first")}, document,
                  SLICE("<k name=\"Oak\">7</k>"));
    expect_output((JobSpec){REPEATED, .lookup = ON_MULTIPLE("last")}, document,
                  SLICE("<k name=\"Elm\">7</k>"));
    expect_refusal((JobSpec){REPEATED, .lookup = ON_MULTIPLE("fail")}, "'7' repeats");
    expect_warning((JobSpec){.table = REPEATED}, document, "4: the key '7' repeats");
    expect_warning((JobSpec){"id,name\n7,Oak\n7, Oak\n", .lookup = ON_MULTIPLE("fail")}, document,
                   NULL);
}

Test(table, keys_are_trimmed_and_composed_on_both_sides) {
    expect_output((JobSpec){.table = "id,n\n\u00A0e\u0301 ,1\n\u00C5,2\n"},
                  SLICE("<d><k>\u00E9</k><k>\u212B\u00A0</k></d>"),
                  SLICE("<d><k n=\"1\">\u00E9</k><k n=\"2\">\u212B\u00A0</k></d>"));
}

#define COLUMN(label) TARGET("//k") "<valueMap><column label='" label "'/></valueMap>"

Test(table, labels) {
    Slice document = SLICE("<k>7</k>");
    expect_output((JobSpec){"id,N,n\n7,1,2\n", .lookup = COLUMN("n")}, document,
                  SLICE("<k n=\"2\">7</k>"));
    expect_output((JobSpec){"id,GRÖSSE\n7,1\n", .lookup = COLUMN("größe")}, document,
                  SLICE("<k größe=\"1\">7</k>"));
    expect_output((JobSpec){.table = ",id,,n\n,7,,1\n"}, document, SLICE("<k n=\"1\">7</k>"));
    expect_output((JobSpec){"id,,n\n7,x,1\n", .lookup = COLUMN("column2")}, document,
                  SLICE("<k column2=\"x\">7</k>"));
    expect_warning((JobSpec){.table = "id,,n\n7,x,1\n8,y,2\n"}, document, "no label");
    expect_refusal((JobSpec){.table = ",a,n\n7,x,1\n"}, "column1");
    expect_refusal((JobSpec){"id,n,n\n7,1,2\n", .lookup = COLUMN("n")}, "2 columns");
    expect_refusal((JobSpec){.lookup = COLUMN("size")}, "'id', 'name'");
}

Test(table, only_written_values_must_suit_xml) {
    expect_refusal((JobSpec){.table = "id,n\n7,a\x02z\n"}, "U+0002");
    expect_warning((JobSpec){"id,n,m\n7,a\x02z,1\n", .lookup = COLUMN("m")}, SLICE("<k>7</k>"),
                   NULL);
}

Test(table, nothing_to_look_up_or_to_write) {
    expect_warning((JobSpec){.table = "id,n\n"}, SLICE("<k>7</k>"), "no rows");
    expect_warning((JobSpec){.table = "id\n7\n"}, SLICE("<k>7</k>"), "nothing to write");
}

/* `claimed_rows` is how many rows the source seems to have while it is read. */
static HashTable *table_built_early(int rows, double claimed_rows, bool in_thread) {
    HashTable *table = hash_new(1);
    char key[32 + SLACK], value[32 + SLACK];
    for (int row = 1; row <= rows; row++) {
        snprintf(key, sizeof key, "%d", row % 3 ? row : row / 7);
        snprintf(value, sizeof value, "%d", row);
        if (!hash_add(table, slice_of(key), (Slice[]){slice_of(value)}, &(RowPlace){0}) ||
            (claimed_rows > 0 && row % 1000 == 0 &&
             !hash_catch_up(table, 1, row / claimed_rows, in_thread)))
            cr_assert_fail();
    }
    cr_assert(hash_build(table, 1));
    return table;
}

static void describe_hash(const HashTable *table, Buffer *out) {
    Slice key, value;
    for (const Row *at = NULL; hash_next_key(table, &at, &key);) {
        Rows rows = hash_find(table, key);
        buffer_format(out, "\n%.*s", SHOWN(key));
        for (const Row *row = rows.first; row; row = rows_next(rows, row)) {
            row_values(row, &value, 1);
            buffer_format(out, " %.*s", SHOWN(value));
        }
    }
    for (size_t i = 0; i < hash_repeated_count(table); i++)
        buffer_format(out, " %.*s", SHOWN(row_key(hash_repeated(table, i).first)));
}

Test(hash, early_indexing_changes_nothing_however_wrong_the_estimate) {
    enum { ROWS = 60000, MAX_CHAIN_LENGTH = 20 };
    static const double claims[] = {ROWS, ROWS / 12.0, ROWS * 7, ROWS * 100};
    Buffer wanted = {0}, got = {0};
    HashTable *late = table_built_early(ROWS, 0, false);
    describe_hash(late, &wanted);
    for (size_t i = 0; i < 2 * COUNT_OF(claims); i++) {
        HashTable *table = table_built_early(ROWS, claims[i / 2], i % 2);
        buffer_clear(&got);
        describe_hash(table, &got);
        cr_expect(slice_equal(buffer_slice(&got), buffer_slice(&wanted)), "case %zu", i);
        cr_expect_lt(longest_chain(table), MAX_CHAIN_LENGTH);
        cr_expect_eq(hash_memory(table), hash_memory(late));
        hash_free(table);
    }
    hash_free(late);
    buffer_free(&wanted);
    buffer_free(&got);
}

Test(hash, keys_that_were_made_to_collide_do_not) {
    enum { KEYS = 2000, BITS = 0xFFF, MAX_CHAIN_LENGTH = 20 };
    HashTable *known = hash_new(0), *table = hash_new(0);
    char key[32 + SLACK];
    for (int number = 0, count = 0; count < KEYS; number++) {
        Slice text = {key, (size_t)snprintf(key, sizeof key, "%d", number)};
        if ((hash_of_key(known, text) & BITS) == 0)
            count += hash_add(known, text, NULL, &(RowPlace){0}) &&
                     hash_add(table, text, NULL, &(RowPlace){0});
    }
    cr_assert(hash_build(known, 1) && hash_build(table, 1));
    cr_expect_eq(longest_chain(known), KEYS);
    cr_expect_lt(longest_chain(table), MAX_CHAIN_LENGTH);
    hash_free(known);
    hash_free(table);
}

Test(stored, a_damaged_row_is_not_read_past_its_end) {
    Slice row = SLICE("\1k\4\0\0\0\0\3Oak");
    cr_expect(stored_row_is_whole(row, 2));
    for (size_t size = 0; size < row.size; size++)
        cr_expect_not(stored_row_is_whole(slice_head(row, size), 2));
    cr_expect_not(stored_row_is_whole(SLICE("\1k\1p"), 1));
    cr_expect_not(stored_row_is_whole(SLICE("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\1k"), 1));
}

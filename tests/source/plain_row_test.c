/* Tests that plain rows are split as libcsv splits them. */
#include "base/buffer.h"
#include "support/csv_differ.h"

#include <criterion/criterion.h>

static const char *one_of(unsigned *seed, const char *const *texts, size_t count) {
    return texts[(size_t)rand_r(seed) % count];
}

/* Mostly well-formed, since the first error ends the comparison. */
static void add_cell(Buffer *out, unsigned *seed, bool may_be_malformed) {
    static const char *const bare[] = {"a", "é", " ", "=", "x0123456789", "\t", "7"};
    static const char *const quoted[] = {"a", ",", "\"\"", " ", "x0123456789", "\t", ";", "="};
    static const char *const odd[] = {"\"", "'", "\n", "\r", "\r\n", "\\", " ", "=\"7\"", "''"};
    bool in_quotes = rand_r(seed) % 3 == 0;
    buffer_add_text(out, in_quotes ? "\"" : "");
    for (int left = rand_r(seed) % 8; left > 0; left--)
        buffer_add_text(out, in_quotes ? one_of(seed, quoted, COUNT_OF(quoted))
                                       : one_of(seed, bare, COUNT_OF(bare)));
    if (may_be_malformed && rand_r(seed) % 20 == 0)
        buffer_add_text(out, one_of(seed, odd, COUNT_OF(odd)));
    buffer_add_text(out, in_quotes ? "\"" : "");
    if (may_be_malformed && rand_r(seed) % 40 == 0)
        buffer_add_text(out, one_of(seed, odd, COUNT_OF(odd)));
}

Test(plain_row, random_tables_are_split_as_libcsv_does) {
    enum { TABLES = 6000, DIALECTS = 120 };
    /* In the order in which splitters_differ picks them. */
    static const char *const separators[] = {",", "\t", " ", ";", ""};
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    unsigned seed = 1;
    size_t plain_rows = 0;
    Buffer table = {0};
    for (unsigned number = 0; number < TABLES; number++) {
        buffer_clear(&table);
        /* Some tables are longer than the decoder's window, and some rows than libcsv's piece. */
        bool is_long = number % 601 == 0;
        for (int rows = is_long ? 5000 : 8; rows > 0; rows--) {
            for (int left = rand_r(&seed) % (number % 49 == 1 ? 400 : 9); left > 0; left--) {
                add_cell(&table, &seed, !is_long);
                buffer_add_text(&table, left > 1 ? separators[number % COUNT_OF(separators)] : "");
            }
            buffer_add_text(&table, one_of(&seed, line_ends, COUNT_OF(line_ends)));
        }
        table.size -= number % 7 == 0;
        unsigned choice = number % DIALECTS + DIALECTS * (unsigned)(rand_r(&seed) % 52);
        cr_assert(!splitters_differ(buffer_slice(&table), choice, &plain_rows), "table %u", number);
    }
    cr_expect_gt(plain_rows, (size_t)4 * TABLES);
    buffer_free(&table);
}

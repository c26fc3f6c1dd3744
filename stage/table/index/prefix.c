/* The kinds of table that find the longest key with which the wanted key begins: prefix, domain and
 * cidr. The last two spell their keys so that this finds the longest run of a host's last labels,
 * and the narrowest network. */
#include "key/host_and_ip.h"
#include "table/index.h"

/* The index has a bit for each size that some key has. */
static void *build(const Table *table) {
    unsigned char *sizes = calloc(hash_longest_key(table->rows) / 8 + 1, 1);
    Slice key;
    for (const Row *at = NULL; sizes && hash_next_key(table->rows, &at, &key);)
        sizes[key.size / 8] |= (unsigned char)(1U << key.size % 8);
    return sizes;
}

/* The longest prefix of `key`, of at most `most` bytes, that may be a row's key; or an empty one.
 */
static Slice longest_candidate(const Table *table, Slice key, size_t most) {
    const unsigned char *sizes = table->index;
    bool ends_in_dot = table->type == &domain_index;
    size_t size = most;
    while (size &&
           !(sizes[size / 8] >> size % 8 & 1 && (!ends_in_dot || key.data[size - 1] == '.')))
        size--;
    return slice_head(key, size);
}

/* Each round tries the next shorter prefix of all the keys that have no rows yet. Notes each key's
 * rows, and the size of their key. */
static size_t look_ahead(LookupResult *result, const Slice *keys, size_t count) {
    const Table *table = result->table;
    LookAhead *ahead = &result->ahead;
    Slice prefixes[MAX_AHEAD];
    size_t owners[MAX_AHEAD], longest = hash_longest_key(table->rows);
    for (size_t i = 0; i < count; i++) {
        owners[i] = i;
        ahead->rows[i] = (Rows){0};
        ahead->numbers[i] = smaller(keys[i].size, longest) + 1;
    }
    for (size_t left = count; left;) {
        size_t tried = 0;
        for (size_t i = 0; i < left; i++) {
            size_t owner = owners[i];
            if (ahead->rows[owner].first)
                continue;
            prefixes[tried] = longest_candidate(table, keys[owner], ahead->numbers[owner] - 1);
            ahead->numbers[owner] = prefixes[tried].size;
            owners[tried] = owner;
            tried += prefixes[tried].size > 0;
        }
        hash_cursor_start(&result->cursor, table->rows, prefixes, tried);
        for (size_t i = 0; i < tried; i++)
            ahead->rows[owners[i]] = hash_cursor_next(&result->cursor);
        left = tried;
    }
    return count;
}

static void find(const Table *table, Slice key, LookupResult *result) {
    size_t place = lookup_result_look_ahead(result, look_ahead);
    result->inexact = result->ahead.numbers[place] < key.size;
    lookup_result_add(result, table, result->ahead.rows[place], 0);
}

static bool spell_host(Buffer *out, Slice text, KeyOrigin origin) {
    return host_add_key(out, text,
                        (origin.in_table ? HOST_WHOLE_SITE : 0U) |
                            (origin.format_1 ? HOST_KEEP_ESCAPES : 0U));
}

static bool spell_network(Buffer *out, Slice text, KeyOrigin origin) {
    return network_add_key(out, origin.in_table ? text : address_of_endpoint(text));
}

#define LONGEST_PREFIX                                                                             \
    .find = find, .build = build, .release = free, .compiled_search = SEARCH_LONGEST_PREFIX
#define BAD_NETWORK "is not an IP address, or a network with no bits set past its prefix"

const IndexType prefix_index = {.word = "prefix", LONGEST_PREFIX, .takes_urls = true};

const IndexType domain_index = {
    .word = "domain",
    LONGEST_PREFIX,
    .spell_key = spell_host,
    .takes_urls = true,
    .takes_hosts = true,
    .bad_table_key = "is not a host name alone; for ports and paths there is match prefix",
    .bad_document_key = "is not a host name, or a URL that has one",
};

const IndexType cidr_index = {
    .word = "cidr",
    LONGEST_PREFIX,
    .spell_key = spell_network,
    .bad_table_key = BAD_NETWORK,
    .bad_document_key = BAD_NETWORK,
};

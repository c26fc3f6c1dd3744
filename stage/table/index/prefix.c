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

static void find(const Table *table, Slice key, LookupResult *result) {
    const unsigned char *sizes = table->index;
    Rows rows = {0};
    for (size_t size = smaller(key.size, hash_longest_key(table->rows)); size && !rows.first;
         size--) {
        if (sizes[size / 8] >> size % 8 & 1)
            rows = hash_find(table->rows, slice_head(key, size));
        result->inexact = size < key.size;
    }
    lookup_result_add(result, table, rows, 0);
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

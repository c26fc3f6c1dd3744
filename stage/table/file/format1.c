#include "table/file/format1.h"

#include "base/clock.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>

/* These structs are LMDB 0.9's, in the machine's own byte order and word size. */

typedef struct {
    size_t number;
    uint16_t unused, flags;
    uint16_t offsets_end, nodes_start; /* the nodes' 16-bit offsets follow this header */
} PageHeader;

typedef struct {
    uint32_t page_size; /* only in the tree of free pages */
    uint16_t flags, depth;
    size_t branch_pages, leaf_pages, overflow_pages, entries, root;
} TreeHeader;

/* Each of the first two pages. The one with the later transaction describes the tree. */
typedef struct {
    PageHeader page;
    uint32_t magic, version;
    size_t address, map_size;
    TreeHeader free_pages, tree;
    size_t last_page, transaction;
} MetaPage;

/* Followed by the key and, in a leaf, by the value or the number of the value's overflow page. */
typedef struct {
    uint32_t size_or_child; /* in a leaf, the value's size; in a branch, the child's number */
    uint16_t flags;         /* in a branch, the high bits of the child's number */
    uint16_t key_size;
} NodeHeader;

#define LMDB_MAGIC 0xBEEFC0DE

enum { PAGE_BRANCH = 1, PAGE_LEAF = 2, PAGE_OVERFLOW = 4, PAGE_KINDS = 0xF, NODE_OVERFLOWS = 1 };
enum { MIN_PAGE_SIZE = 512, MAX_PAGE_SIZE = 1 << 16, MAX_DEPTH = 32, CACHE_SIZE = 64 << 20 };

/* The format has no checksums, so what was read is trusted only if the file has not been written
 * since it was opened. A new ctime alone may mean a harmless rename or chmod, or a writer that set
 * the mtime back; the manifest's hash tells which. */
static int check_unchanged(const Format1File *file) {
    struct stat now;
    if (fstat(file->descriptor, &now) != 0)
        return errno;
    if (now.st_size != file->opened.st_size || !is_same_time(now.st_mtim, file->opened.st_mtim))
        return COMPILED_FILE_DAMAGED;
    if (file->manifest_size == 0 || is_same_time(now.st_ctim, file->opened.st_ctim))
        return 0;
    FileBlock *manifest;
    int status =
        file_block_read(file->descriptor, file->manifest_size, file->manifest_offset, &manifest);
    if (!status && stored_hash(file_block_slice(manifest)) != file->manifest_hash)
        status = COMPILED_FILE_DAMAGED;
    file_block_release(manifest);
    return status;
}

/* Release `*block` even if this fails. */
static int read_unchanged(const Format1File *file, uint64_t offset, size_t size,
                          FileBlock **block) {
    *block = NULL;
    if (offset + size > (uint64_t)file->opened.st_size)
        return COMPILED_FILE_DAMAGED;
    int status = file_block_read(file->descriptor, size, offset, block);
    return status ? status : check_unchanged(file);
}

static PageHeader header_of(const FileBlock *page) {
    PageHeader header;
    memcpy(&header, page->bytes, sizeof header);
    return header;
}

/* Release `*page` even if this fails. */
static int read_page(Format1File *file, uint64_t number, unsigned kind, FileBlock **page) {
    BlockCache *cache = kind == PAGE_LEAF ? &file->leaves : &file->branches;
    *page = block_cache_find(cache, number);
    if (*page)
        return 0;
    if (number >= file->page_count)
        return COMPILED_FILE_DAMAGED;
    int status = read_unchanged(file, number * file->page_size, file->page_size, page);
    if (status)
        return status;
    PageHeader header = header_of(*page);
    if (header.number != number || (header.flags & PAGE_KINDS) != kind ||
        header.offsets_end <= sizeof header || header.offsets_end > file->page_size)
        return COMPILED_FILE_DAMAGED;
    block_cache_offer(cache, number, *page);
    return 0;
}

typedef struct {
    NodeHeader header;
    Slice key;
    Slice rest; /* of the page, after the key */
} PageNode;

static size_t count_nodes(const FileBlock *page) {
    return (header_of(page).offsets_end - sizeof(PageHeader)) / sizeof(uint16_t);
}

/* False if the node does not lie within the page. */
static bool get_node(const FileBlock *page, size_t index, PageNode *node) {
    uint16_t offset;
    memcpy(&offset, page->bytes + sizeof(PageHeader) + index * sizeof offset, sizeof offset);
    if (offset + sizeof node->header > page->size)
        return false;
    memcpy(&node->header, page->bytes + offset, sizeof node->header);
    Slice rest = slice_from(file_block_slice(page), offset + sizeof node->header);
    if (node->header.key_size > rest.size)
        return false;
    node->key = slice_head(rest, node->header.key_size);
    node->rest = slice_from(rest, node->key.size);
    return true;
}

/* `offset` is that of `value` in the file. Any result but 0 ends the scan. */
typedef int ValueVisitor(void *context, Slice value, uint64_t offset);

/* A walk that calls `visit` for each value whose LMDB key starts with `prefix`. */
typedef struct {
    Format1File *file;
    Slice prefix;
    ValueVisitor *visit;
    void *context;
    bool backwards;    /* the highest key is visited first */
    size_t pages_left; /* damage could otherwise lead through the same pages again and again */
} TreeScan;

static int visit_value(const TreeScan *scan, const FileBlock *page, const PageNode *node) {
    size_t size = node->header.size_or_child, page_size = scan->file->page_size, number;
    if (!(node->header.flags & NODE_OVERFLOWS)) {
        if (size > node->rest.size)
            return COMPILED_FILE_DAMAGED;
        size_t in_page = (size_t)(node->rest.data - page->bytes);
        return scan->visit(scan->context, slice_head(node->rest, size),
                           header_of(page).number * page_size + in_page);
    }
    if (node->rest.size < sizeof number)
        return COMPILED_FILE_DAMAGED;
    memcpy(&number, node->rest.data, sizeof number);
    if (number >= scan->file->page_count)
        return COMPILED_FILE_DAMAGED;
    FileBlock *pages;
    int status = read_unchanged(scan->file, number * page_size, sizeof(PageHeader) + size, &pages);
    if (!status && (header_of(pages).number != number || !(header_of(pages).flags & PAGE_OVERFLOW)))
        status = COMPILED_FILE_DAMAGED;
    if (!status)
        status = scan->visit(scan->context, slice_from(file_block_slice(pages), sizeof(PageHeader)),
                             number * page_size + sizeof(PageHeader));
    file_block_release(pages);
    return status;
}

/* Advances `*index` past the nodes whose keys are below `prefix` and, if `passes_equal`, those that
 * start with it. False on a damaged page. */
static bool skip_keys(const FileBlock *page, Slice prefix, bool passes_equal, size_t *index) {
    for (size_t end = count_nodes(page); *index < end;) {
        size_t middle = (*index + end) / 2;
        PageNode node;
        if (!get_node(page, middle, &node))
            return false;
        int order = slice_compare(slice_head(node.key, prefix.size), prefix);
        if (order < 0 || (order == 0 && passes_equal))
            *index = middle + 1;
        else
            end = middle;
    }
    return true;
}

static int scan_page(TreeScan *scan, uint64_t number, size_t depth);

/* Each node of a branch has its child's lowest key, except node 0, whose key is not used. */
static int scan_nodes(TreeScan *scan, const FileBlock *page, size_t depth) {
    bool is_branch = depth < scan->file->depth;
    size_t start = is_branch;
    if (!skip_keys(page, scan->prefix, false, &start))
        return COMPILED_FILE_DAMAGED;
    size_t end = start;
    if (!skip_keys(page, scan->prefix, true, &end))
        return COMPILED_FILE_DAMAGED;
    start -= is_branch;
    int status = 0;
    for (size_t i = 0; !status && i < end - start; i++) {
        PageNode node;
        if (!get_node(page, scan->backwards ? end - 1 - i : start + i, &node))
            return COMPILED_FILE_DAMAGED;
        uint64_t child = (uint64_t)node.header.flags << 32 | node.header.size_or_child;
        status = is_branch ? scan_page(scan, child, depth + 1) : visit_value(scan, page, &node);
    }
    return status;
}

static int scan_page(TreeScan *scan, uint64_t number, size_t depth) {
    if (scan->pages_left-- == 0)
        return COMPILED_FILE_DAMAGED;
    bool is_leaf = depth == scan->file->depth;
    FileBlock *page;
    int status = read_page(scan->file, number, is_leaf ? PAGE_LEAF : PAGE_BRANCH, &page);
    if (!status)
        status = scan_nodes(scan, page, depth);
    file_block_release(page);
    return status;
}

static int scan_tree(Format1File *file, Slice prefix, bool backwards, ValueVisitor *visit,
                     void *context) {
    TreeScan scan = {.file = file,
                     .prefix = prefix,
                     .visit = visit,
                     .context = context,
                     .backwards = backwards,
                     .pages_left = (size_t)file->opened.st_size / file->page_size};
    return scan_page(&scan, file->root_page, 1);
}

static int read_meta_pages(Format1File *file) {
    MetaPage pages[2] = {0};
    size_t size = smaller((size_t)file->opened.st_size, sizeof *pages);
    int status = read_exactly(file->descriptor, pages, size, 0);
    if (status)
        return status;
    if (pages->magic != LMDB_MAGIC)
        return COMPILED_FILE_FOREIGN;
    file->page_size = pages->free_pages.page_size;
    if (file->page_size < MIN_PAGE_SIZE || file->page_size > MAX_PAGE_SIZE)
        return COMPILED_FILE_DAMAGED;
    status = read_exactly(file->descriptor, &pages[1], sizeof *pages, file->page_size);
    if (status)
        return status;
    const MetaPage *meta = &pages[pages[1].transaction > pages[0].transaction];
    if (pages[1].magic != LMDB_MAGIC || meta->tree.depth > MAX_DEPTH)
        return COMPILED_FILE_DAMAGED;
    if (meta->version != 1 || meta->tree.flags || meta->tree.depth == 0)
        return COMPILED_FILE_FOREIGN;
    file->page_count = meta->last_page + 1;
    file->root_page = meta->tree.root;
    file->depth = meta->tree.depth;
    file->row_count = meta->tree.entries - 1; /* one entry is the manifest */
    return 0;
}

static int note_manifest(void *context, Slice value, uint64_t offset) {
    Format1File *file = context;
    if (slice_starts(value, SLICE("{\"version\":"))) {
        file->manifest_offset = offset;
        file->manifest_size = value.size;
        file->manifest_hash = stored_hash(value);
    }
    return 0;
}

int format1_open(Format1File *file, int descriptor, const struct stat *opened,
                 FileBlock **manifest) {
    *file = (Format1File){.descriptor = descriptor, .opened = *opened};
    int status = read_meta_pages(file);
    if (status)
        return status;
    if (!block_cache_init(&file->branches, file->page_count, CACHE_SIZE) ||
        !block_cache_init(&file->leaves, file->page_count, CACHE_SIZE))
        return ENOMEM;
    status = scan_tree(file, SLICE("manifest"), false, note_manifest, file);
    if (status)
        return status;
    if (file->manifest_size == 0)
        return COMPILED_FILE_FOREIGN;
    if (file->page_count > (size_t)opened->st_size / file->page_size)
        return COMPILED_FILE_DAMAGED;
    return read_unchanged(file, file->manifest_offset, file->manifest_size, manifest);
}

void format1_close(Format1File *file) {
    block_cache_free(&file->branches);
    block_cache_free(&file->leaves);
}

/* Ends a scan that has found its row. */
enum { FOUND = INT_MIN };

static int offer_row(void *context, Slice row, uint64_t offset) {
    (void)offset;
    const RowSearch *search = context;
    bool is_intact =
        row_search_offer(search, row) && stored_hash(field_at(row.data)) == search->hash;
    if (!is_intact)
        return COMPILED_FILE_DAMAGED;
    bool wants_all = search->table->lookup->on_multiple.value == MULTIPLE_ALL;
    return search->result->matches.count && !wants_all ? FOUND : 0;
}

/* Under onMultiple fail, compiling has checked that a key's rows are alike, so the last serves. */
int format1_find(Format1File *file, const RowSearch *search) {
    uint64_t hash = htobe64(search->hash);
    char prefix[1 + sizeof hash] = {'r'};
    memcpy(prefix + 1, &hash, sizeof hash);
    bool backwards = search->table->lookup->on_multiple.value != MULTIPLE_FIRST;
    int status =
        scan_tree(file, (Slice){prefix, sizeof prefix}, backwards, offer_row, (void *)search);
    return status == FOUND ? 0 : status;
}

int format1_add_digest(const Format1File *file, Digest *digest) {
    char piece[1 << 16];
    for (size_t at = 0, end = file->page_count * file->page_size; at < end; at += sizeof piece) {
        size_t size = smaller(end - at, sizeof piece);
        int status = read_exactly(file->descriptor, piece, size, at);
        if (status)
            return status;
        digest_add(digest, (Slice){piece, size});
    }
    return check_unchanged(file);
}

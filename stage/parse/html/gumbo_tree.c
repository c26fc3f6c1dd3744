#include "parse/html/gumbo_tree.h"

#include "parse/html/assertions.h"

#include <errno.h>
#include <locale.h>
#include <setjmp.h>
#include <stdlib.h>

/* Every block has its size in the word before it. */
typedef struct LargeBlock {
    struct LargeBlock *previous, *next;
    size_t size;
} LargeBlock;

enum { WORD = sizeof(size_t), ELEMENTS_BETWEEN_CHECKS = 64 };

/* The state of one gumbo_tree_parse. */
typedef struct {
    GumboTree *tree;
    Window *window;
    const Limits *limits;
    const void *candidate;   /* the last block, if it has the size of a node */
    const GumboNode *latest; /* the element that was made last, or NULL */
    size_t most_memory;      /* by the expansion limit */
    size_t elements;
    size_t attributes; /* blocks of an attribute's size that were added since the last node */
    jmp_buf stop;
} GumboRun;

static Place latest_place(const GumboRun *run) {
    const char *tag = run->latest ? run->latest->v.element.original_tag.data : NULL;
    if (!tag)
        return (Place){.file = run->window->document->name};
    return window_place(run->window, window_offset(run->window, tag));
}

static _Noreturn void stop_at_limit(GumboRun *run, Limit limit, const char *what) {
    limits_report(run->limits, limit, what, latest_place(run), run->window->document->error);
    longjmp(run->stop, 1);
}

static _Noreturn void stop_at_assertion(void *context) {
    GumboRun *run = context;
    error_set(run->window->document->error, XMLENRICH_ERROR_DOCUMENT, latest_place(run),
              "gumbo, the HTML parser, cannot read the misnested markup near here");
    longjmp(run->stop, 1);
}

/* The attributes of html and body can grow with each later tag of that name. */
static void check_ancestors(GumboRun *run) {
    size_t depth = 0;
    for (const GumboNode *node = run->latest; node && node->parent; node = node->parent) {
        if (++depth > run->limits->of[LIMIT_DEPTH])
            stop_at_limit(run, LIMIT_DEPTH, "this element");
        if (node->v.element.attributes.length > run->limits->of[LIMIT_ATTRIBUTES])
            stop_at_limit(run, LIMIT_ATTRIBUTES, "an element here");
    }
}

/* Gumbo has filled the candidate by now. A node starts with its type and zeroed padding. Any other
 * block of that size is a long string or a list of pointers, whose first word is never so small. */
static void examine_candidate(GumboRun *run) {
    static const char zeros[WORD];
    const GumboNode *node = run->candidate;
    run->candidate = NULL;
    if (memcmp(&node->type + 1, zeros, WORD - sizeof node->type) != 0 ||
        node->type == GUMBO_NODE_DOCUMENT || (unsigned)node->type > GUMBO_NODE_TEMPLATE)
        return;
    run->attributes = 0;
    if (node->type != GUMBO_NODE_ELEMENT && node->type != GUMBO_NODE_TEMPLATE)
        return;
    if (++run->elements % ELEMENTS_BETWEEN_CHECKS == 0)
        check_ancestors(run);
    run->latest = node;
}

static size_t size_class(size_t size) {
    return (larger(size, 1) + WORD - 1) / WORD;
}

static size_t *take_block(GumboTree *tree, size_t size) {
    size_t words = size_class(size);
    if (words >= GUMBO_SIZE_CLASSES) {
        LargeBlock *block = malloc(sizeof *block + size);
        if (!block)
            return NULL;
        *block = (LargeBlock){.next = tree->large_blocks};
        if (block->next)
            block->next->previous = block;
        tree->large_blocks = block;
        tree->large_size += size;
        return (size_t *)(block + 1);
    }
    void **reused = tree->freed[words];
    if (reused) {
        tree->freed[words] = *reused;
        return (size_t *)reused;
    }
    size_t *block = arena_take(&tree->small_blocks, (1 + words) * WORD);
    return block ? block + 1 : NULL;
}

static void *allocate(void *context, size_t size) {
    GumboRun *run = context;
    GumboTree *tree = run->tree;
    if (run->candidate)
        examine_candidate(run);
    size_t memory = tree->small_blocks.used + tree->large_size + size;
    if (!document_check_tree(run->window->document, memory, "the tree of this page")) {
        error_locate(run->window->document->error, latest_place(run));
        longjmp(run->stop, 1);
    }
    if (memory > run->most_memory)
        stop_at_limit(run, LIMIT_EXPANSION, "the repetition of this page's unclosed elements");
    /* Since the last node, a clone and the next tag may each have been given attributes. */
    if (size == sizeof(GumboAttribute) && ++run->attributes > 2 * limits_longest_list(run->limits))
        stop_at_limit(run, LIMIT_ATTRIBUTES, "the tag after this one");
    size_t *block = take_block(tree, size);
    if (!block) {
        FAIL_MEMORY(run->window->document->error);
        longjmp(run->stop, 1);
    }
    block[-1] = size;
    if (size == sizeof(GumboNode))
        run->candidate = memset(block, 0, size);
    return block;
}

static void release(void *context, void *pointer) {
    GumboRun *run = context;
    GumboTree *tree = run->tree;
    if (!pointer)
        return;
    size_t size = ((size_t *)pointer)[-1], words = size_class(size);
    run->attributes -= size == sizeof(GumboAttribute) && run->attributes;
    run->candidate = run->candidate == pointer ? NULL : run->candidate;
    run->latest = run->latest == pointer ? NULL : run->latest;
    if (words < GUMBO_SIZE_CLASSES) {
        *(void **)pointer = tree->freed[words];
        tree->freed[words] = pointer;
        return;
    }
    LargeBlock *block = (LargeBlock *)pointer - 1;
    *(block->previous ? &block->previous->next : &tree->large_blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    tree->large_size -= size;
    free(block);
}

static bool run_gumbo(GumboRun *run, Slice page) {
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.userdata = run;
    /* Each error that gumbo keeps has a copy of the stack of open elements. */
    options.max_errors = 0;
    if (setjmp(run->stop))
        return false;
    if (!gumbo_assertions_catch(stop_at_assertion, run))
        return FAIL_DOCUMENT(run->window->document->error, NOWHERE,
                             "gumbo, the HTML parser, cannot be kept from aborting: %s",
                             strerror(errno));
    run->tree->document = gumbo_parse_with_options(&options, page.data, page.size)->document;
    return true;
}

bool gumbo_tree_parse(GumboTree *tree, Window *window, Slice page) {
    gumbo_tree_clear(tree);
    GumboRun run = {.tree = tree, .window = window, .limits = window->document->limits};
    /* The parser opens each unclosed b or font again in every later paragraph, so a tree can grow
     * with the square of its page. Other trees take less than half of this. */
    run.most_memory = 2 * (run.limits->of[LIMIT_EXPANSION] + 100 * page.size);
    /* Gumbo calls tolower and strcasecmp, for which I is not i in Turkish. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return FAIL_MEMORY(window->document->error);
    locale_t hosts = uselocale(plain);
    bool ok = run_gumbo(&run, page);
    gumbo_assertions_catch(NULL, NULL);
    uselocale(hosts);
    freelocale(plain);
    return ok;
}

void gumbo_tree_clear(GumboTree *tree) {
    for (LargeBlock *block = tree->large_blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena_empty(&tree->small_blocks);
    *tree = (GumboTree){.small_blocks = tree->small_blocks};
}

void gumbo_tree_free(GumboTree *tree) {
    gumbo_tree_clear(tree);
    arena_free(&tree->small_blocks);
}

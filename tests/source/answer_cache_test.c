/* The bounds on the cache of a query for each key, and its settings. */
#include "support/job.h"
#include "table/index/answer_cache.h"

/* Whether the key had an answer. If not, it is given one of `size` bytes. */
static bool was_cached(AnswerCache *cache, Slice key, size_t size) {
    static char zeros[17 << 20];
    static LookAhead ahead;
    Claim claim;
    bool cached = answer_cache_find(cache, key, true, &claim, &ahead) == CACHE_ANSWERED;
    if (!cached)
        answer_cache_settle(cache, &claim, (Slice){zeros, size}, &ahead);
    buffer_free(&ahead.bytes);
    return cached;
}

Test(answer_cache, large_answers_push_out_the_oldest) {
    SqlSpec spec = {.max_cached.value = 10000, .cache_seconds.value = 600};
    AnswerCache cache;
    cr_assert(answer_cache_init(&cache, &spec));
    for (const char *key = "abcdefg"; *key; key++) {
        cr_expect_not(was_cached(&cache, (Slice){key, 1}, 15 << 20));
        cr_expect_leq(cache.bytes, 64 << 20);
    }
    for (int round = 0; round < 2; round++)
        cr_expect_not(was_cached(&cache, SLICE("huge"), 17 << 20));
    cr_expect(was_cached(&cache, SLICE("d"), 1));
    cr_expect_not(was_cached(&cache, SLICE("c"), 1));
    answer_cache_free(&cache);
}

#define ASKING(query, settings)                                                                    \
    (JobSpec) {                                                                                    \
        .config = "<component><connectionString>Driver=SQLite3;Database=:memory:"                  \
                  "</connectionString><sqlQuery>" query                                            \
                  "</sqlQuery>" settings TARGET("//k") "</component>"                              \
    }

Test(answer_cache, bad_settings_are_refused) {
    expect_refusal(ASKING("select ? v", "<cacheSeconds>-1</cacheSeconds>"), "number of seconds");
    expect_refusal(ASKING("select ? v", "<cacheSeconds>1.2.3</cacheSeconds>"), "number of seconds");
    expect_refusal(ASKING("select ? v", "<maxConnections>0</maxConnections>"), "from 1 to 1000");
    expect_refusal(ASKING("select 1 v", "<cacheSeconds>1</cacheSeconds>"), "that has a ?");
    expect_refusal(ASKING("select 1 v", "<maxConnections>1</maxConnections>"), "that has a ?");
}

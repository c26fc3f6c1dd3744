#include "match/path_matcher.h"

void matcher_clear(Matcher *matcher) {
    matcher->candidates.count = matcher->outer.count = matcher->first = 0;
}

void matcher_free(Matcher *matcher) {
    free(matcher->candidates.items);
    free(matcher->outer.items);
    free(matcher->hits.items);
}

bool matcher_follow(Matcher *matcher, const Path *path, Owner owner) {
    return VECTOR_ADD(matcher->candidates, (Candidate){path->first, owner, 0});
}

/* Whether a hop is handed down anyway. Without this, nested matches would multiply it. */
static bool is_inherited(const Candidate *first, const Candidate *end, const Hop *hop,
                         Owner owner) {
    for (const Candidate *other = first; hop->descends && other < end; other++)
        if (other->hop == hop && other->owner.search == owner.search &&
            other->owner.number == owner.number)
            return true;
    return false;
}

bool matcher_start(Matcher *matcher, const Tag *tag, const Ancestors *ancestors) {
    size_t start = matcher->first, count = matcher->candidates.count - start;
    matcher->hits.count = 0;
    if (!VECTOR_ADD(matcher->outer, start))
        return false;
    matcher->first = matcher->candidates.count;
    if (count == 0)
        return true;
    if (!VECTOR_RESERVE(matcher->candidates, count * 2))
        return false;
    Candidate *first = matcher->candidates.items + start, *end = first + count, *added = end;
    for (Candidate *candidate = first; candidate < end; candidate++) {
        const Hop *hop = candidate->hop;
        if (hop->descends)
            *added++ = (Candidate){hop, candidate->owner, 0};
        if (hop->name.size ? !slice_equal(hop->name, tag->name)
                           : !hop_accepts(hop, &(Site){tag, ancestors, matcher->outer.count},
                                          &candidate->count))
            continue;
        if (!hop->next && !VECTOR_ADD(matcher->hits, (Hit){hop->path, candidate->owner}))
            return false;
        if (hop->next && !is_inherited(first, end, hop->next, candidate->owner))
            *added++ = (Candidate){hop->next, candidate->owner, 0};
    }
    matcher->candidates.count += (size_t)(added - end);
    return true;
}

#include "match/path_matcher.h"

void path_matcher_clear(PathMatcher *matcher) {
    matcher->candidates.count = matcher->outer.count = matcher->first = 0;
}

void path_matcher_free(PathMatcher *matcher) {
    free(matcher->candidates.items);
    free(matcher->outer.items);
    free(matcher->hits.items);
}

bool path_matcher_follow(PathMatcher *matcher, const Path *path, PathOwner owner) {
    return VECTOR_ADD(matcher->candidates, (Candidate){path->first, owner, 0});
}

/* Whether children inherit the step anyway. Adding it again would multiply it in nested matches. */
static bool is_inherited(const Candidate *first, const Candidate *end,
                         const StreamStep *stream_step, PathOwner owner) {
    for (const Candidate *other = first; stream_step->descends && other < end; other++)
        if (other->stream_step == stream_step && other->owner.state == owner.state &&
            other->owner.number == owner.number)
            return true;
    return false;
}

bool path_matcher_start(PathMatcher *matcher, const Tag *tag, const OpenElements *open_elements) {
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
        const StreamStep *stream_step = candidate->stream_step;
        if (stream_step->descends)
            *added++ = (Candidate){stream_step, candidate->owner, 0};
        if (stream_step->name.size
                ? !slice_equal(stream_step->name, tag->name)
                : !stream_step_accepts(stream_step,
                                       &(TagContext){tag, open_elements, matcher->outer.count},
                                       &candidate->count))
            continue;
        if (!stream_step->next &&
            !VECTOR_ADD(matcher->hits, (PathHit){stream_step->path, candidate->owner}))
            return false;
        if (stream_step->next && !is_inherited(first, end, stream_step->next, candidate->owner))
            *added++ = (Candidate){stream_step->next, candidate->owner, 0};
    }
    matcher->candidates.count += (size_t)(added - end);
    return true;
}

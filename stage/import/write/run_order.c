#include "import/write/run_order.h"

static bool repeats(const JobLookup *lookup) {
    return lookup->on_multiple == MULTIPLE_ALL;
}

static bool may_precede(const JobLookup *lookup, const JobLookup *earlier) {
    FOR_EACH (key, lookup->keys)
        if (key->from->table == earlier->number || key->from->table == UNKNOWN_TABLE)
            return false;
    return earlier->first_of_step == lookup->first_of_step && earlier->on_miss == MISS_KEEP &&
           !(repeats(lookup) && repeats(earlier));
}

/* Judges what the step's lookups before the one at `at` do to the records that it rejects. */
static void check_rejects(const Job *job, JobLookups order, size_t at) {
    JobLookup *lookup = order.items[at];
    size_t first = lookup->first_of_step - 1;
    for (size_t i = first; i < at; i++)
        if (repeats(order.items[i])) {
            job_unsettle(job, lookup,
                         "the job rejects a record once, but '%s' does so for each row that '%s' "
                         "found; put it first, or allow for the copies",
                         lookup->name, order.items[i]->name);
            return;
        }
    if (first < at)
        NOTE(job->import, lookup->place, "a record that '%s' rejects keeps what '%s' has added",
             lookup->name, order.items[at - 1]->name);
}

JobLookups run_order(const Job *job) {
    JobLookups order = {0};
    FOR_EACH (each, job->lookups) {
        JobLookup *lookup = *each;
        size_t at = order.count;
        ADD(job->import, order, lookup);
        if (lookup->on_miss != MISS_REJECT)
            continue;
        for (; at && may_precede(lookup, order.items[at - 1]); at--)
            order.items[at] = order.items[at - 1];
        order.items[at] = lookup;
        check_rejects(job, order, at);
    }
    return order;
}

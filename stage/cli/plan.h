/* What the options ask of a run over documents. Its strings are those of argv. */
#pragma once

#include "arguments.h"

/* How an input is divided into documents. */
typedef enum { FRAMING_NONE, FRAMING_NUL, FRAMING_LINES, FRAMING_CONCAT } Framing;

typedef struct {
    /* Exactly one of these three is set. */
    const char *output; /* one file for all documents; "-" is standard output */
    const char *folder;
    bool in_place;

    Framing framing;
    size_t hold; /* the most bytes in a framed document; set it once the stage is open */
    size_t jobs;
    double reload_seconds; /* 0 if there is no timer */
    bool resume, fail_fast;
} Plan;

/* Says what is wrong and returns false on a usage error. */
bool plan_read(Plan *plan, const Arguments *arguments);

/* Whether SIGHUP reloads the tables. */
static inline bool plan_reloads(const Plan *plan) {
    return plan->framing != FRAMING_NONE || plan->reload_seconds > 0;
}

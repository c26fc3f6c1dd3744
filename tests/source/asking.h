/* Asking a database about keys through a stage, as a host does. */
#pragma once

#include "support/job.h"

#define NUMBER_KEY "<keyColumn type='number'>k</keyColumn>"
#define DATE_KEY "<keyColumn type='date'>k</keyColumn>"
#define ONE_SECOND "<queryTimeout>1</queryTimeout>"

/* Opens a stage that looks up the text of k. `settings` are more of the component's elements. */
bool asking_open(Job *job, const char *connection_string, const char *settings, const char *query);

/* `value` is what the column v must give, or NULL for a miss. */
void expect_answer(Job *job, const char *key, const char *value);
void expect_no_answer(Job *job, const char *key, const char *says);

typedef struct {
    const char *settings, *query, *key;
    const char *value; /* NULL for a miss */
    const char *says;  /* NULL unless the document must fail */
} KeyCase;

/* Each case has a stage of its own, which is asked twice with no cache. */
void expect_key_cases(const char *connection_string, const KeyCase *cases, size_t count);

/* Expects that a load with a queryTimeout of 1 s fails by it. */
void expect_load_timeout(const char *connection_string, const char *query);

/* Gives the process a locale with a decimal comma, in ISO-8859-1. */
void use_german_locale(void);

/* Tells whether a database answers, on a connection of its own, for any number of threads. */
#pragma once

#include "source/sql/connection.h"

typedef struct {
    SqlSpec spec;          /* the lookup's, but with a short queryTimeout */
    Connection connection; /* belongs to the thread that set `is_probing` */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t ended;
    bool is_probing;
    double started, valid_until;
    Error outcome; /* its code is 0 if the database answered */
} Probe;

/* Opens no connection yet. The probe must not move, and borrows the texts of `spec`. */
void probe_init(Probe *probe, const SqlSpec *spec);
void probe_free(Probe *probe);

/* Asks the database, unless that was done within the last second or is being done. */
bool probe_check(Probe *probe, Error *error);

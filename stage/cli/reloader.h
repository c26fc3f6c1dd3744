/* The thread that reloads the tables, on a timer and at SIGHUP, which must be blocked. */
#pragma once

#include "xmlenrich.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    xmlenrich_stage *stage;
    double seconds;
    pthread_t thread;
    bool running;
    atomic_bool stopping;
} Reloader;

/* Reads the value of --reload, which may be NULL. Prints a message if that is wrong. */
bool reloader_read_seconds(const char *text, double *seconds);

/* `seconds` is 0 for no timer. Prints a message and returns false if no thread can start. */
bool reloader_start(Reloader *reloader, xmlenrich_stage *stage, double seconds);

/* Waits for a reload that is under way. Does nothing to a zeroed reloader. */
void reloader_stop(Reloader *reloader);

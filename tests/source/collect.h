/* Loading a source into text that a test can compare. */
#pragma once

#include "base/buffer.h"
#include "source/source.h"

typedef struct {
    /* Optional inputs, which a test sets before it reads the source. */
    size_t cell_limit, hold_limit; /* 0 for the default */
    size_t refuse_at;              /* the sink refuses this row; the header is the first */
    void (*after_header)(void *context);
    void *context;

    bool loaded;
    Error error;
    Buffer table;    /* the labels, then each row, as "a|b/" */
    Buffer places;   /* each row's line, or its number in a query, as "2 3 " */
    Buffer warnings; /* each as "LINE: message\n" */
    Buffer advice;
    bool numbered;
    size_t width, rows;
} Collected;

void collect(Collected *collected, const SourceSpec *spec);
void collected_free(Collected *collected);

/* These check the outcome and free it. `name` says in a failure which case it was. */
void expect_table(Collected *collected, const char *table, const char *name);
void expect_failure(Collected *collected, const char *says, const char *name);

/* A new, empty folder, and the removal of one with all that is in it. */
typedef struct {
    char path[256];
} Folder;

Folder folder_make(void);
void folder_remove(const Folder *folder);

/* Writes `bytes` to the file `name` in the folder, and puts its path in `path`. */
void folder_write(const Folder *folder, const char *name, Slice bytes, Buffer *path);

void add_repeated(Buffer *out, const char *text, size_t times);

/* `connection_string` and `query`, as if configured on lines 1 and 2. */
SourceSpec sql_source(const char *connection_string, const char *query);

/* Runs a statement that gives no rows, and commits it. The test fails if the statement does. */
void sql_run(const char *connection_string, const char *statement);

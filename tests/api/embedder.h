/* What the tests that use only the public header share. Each runs in a folder of its own. */
#pragma once

#include "xmlenrich.h"

#include <criterion/criterion.h>

/* Settings' names and values, in turn. */
#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_SETTINGS ((const char *const[]){NULL})

/* The new folder has t.csv: id,name / 7,Oak / 8,Elm. */
void enter_folder(void);
void leave_folder(void);

void put_file(const char *path, const char *text);
void expect_shell(const char *command, const char *output);

/* A lookup for //k. Returns NULL, with `error` filled, if it does not open. */
xmlenrich_stage *open_table(const char *table, const char *const *settings, xmlenrich_error *error);

typedef struct {
    char text[1024];
} Notes;

__attribute__((format(printf, 2, 3))) void note(Notes *notes, const char *format, ...);

/* An xmlenrich_key_fn and an xmlenrich_write_fn, whose context is a Notes. */
bool note_key(void *notes, const xmlenrich_key *key);
bool note_bytes(void *notes, const char *bytes, size_t size);

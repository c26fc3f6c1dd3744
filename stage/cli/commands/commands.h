/* The commands, a file each. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

/* The program's exit status. */
typedef enum {
    STATUS_DONE,
    STATUS_FAILED, /* a document or the output failed, or `get` missed */
    STATUS_REFUSED /* the usage, the configuration or a table is wrong */
} Status;

typedef struct {
    const char *name; /* NULL for the one that needs no name */
    /* Checks the operands before any table is loaded; says what is wrong if it returns false. */
    bool (*accepts)(const Arguments *arguments);
    /* Runs next, still before the tables load. May be NULL. */
    void (*prepare)(const Arguments *arguments);
    /* Says what went wrong, if anything. What it prints to `stdout` is checked by main. */
    Status (*run)(const Arguments *arguments, xmlenrich_stage *stage);
    /* Takes the place of `run` for a command that loads no table. */
    Status (*run_unloaded)(const Arguments *arguments, const xmlenrich_options *options);
} Command;

extern const Command command_table[COMMAND_COUNT];

bool enrich_accepts(const Arguments *arguments);
void enrich_prepare(const Arguments *arguments);
Status enrich_run(const Arguments *arguments, xmlenrich_stage *stage);

bool check_accepts(const Arguments *arguments);
Status check_run(const Arguments *arguments, xmlenrich_stage *stage);

bool get_accepts(const Arguments *arguments);
Status get_run(const Arguments *arguments, xmlenrich_stage *stage);

bool translate_accepts(const Arguments *arguments);
Status translate_run(const Arguments *arguments, const xmlenrich_options *options);

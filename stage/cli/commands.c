#include "commands.h"

const Command command_table[COMMAND_COUNT] = {
    [COMMAND_ENRICH] = {NULL, enrich_accepts, enrich_run},
    [COMMAND_CHECK] = {"check", check_accepts, check_run},
    [COMMAND_GET] = {"get", get_accepts, get_run},
};

#include "commands.h"

const Command command_table[COMMAND_COUNT] = {
    [COMMAND_ENRICH] = {NULL, enrich_accepts, enrich_prepare, enrich_run},
    [COMMAND_CHECK] = {"check", check_accepts, NULL, check_run},
    [COMMAND_COMPILE] = {"compile", check_accepts, NULL, check_run},
    [COMMAND_GET] = {"get", get_accepts, NULL, get_run},
};

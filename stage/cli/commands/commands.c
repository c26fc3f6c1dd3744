#include "cli/commands/commands.h"

const Command command_table[COMMAND_COUNT] = {
    [COMMAND_ENRICH] = {NULL, enrich_accepts, enrich_prepare, .run = enrich_run},
    [COMMAND_CHECK] = {"check", check_accepts, .run = check_run},
    [COMMAND_COMPILE] = {"compile", check_accepts, .run = check_run},
    [COMMAND_GET] = {"get", get_accepts, .run = get_run},
    [COMMAND_IMPORT] = {"import", translate_accepts, .run_unloaded = translate_run},
    [COMMAND_SQL] = {"sql", translate_accepts, .run_unloaded = translate_run},
};

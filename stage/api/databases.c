/* Whether the databases that are asked for each key are there. */
#include "api/run.h"

bool stage_check_databases(Stage *stage, Error *error) {
    TableSet *table_set = table_set_hold(stage);
    bool ok = true;
    for (size_t i = 0; ok && i < stage->count; i++) {
        const Table *table = table_set->bound_lookups[i]->table;
        ok = table->type != &per_key_sql_index || per_key_sql_check(table, error);
    }
    table_set_release(stage, table_set);
    return ok;
}

bool run_database_was_away(const Run *run) {
    return run->database_was_away;
}

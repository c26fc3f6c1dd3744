/* CloverETL's five types of lookup table: the keys and the defaults of each. */
#pragma once

#include "import/clover/clover_project.h"

/* Gives the lookup its keys and settings. `join_key` is the join's; with none, the input's fields
 * are named as the table's. */
void clover_describe_table(const Project *project, JobLookup *lookup, const ProjectSettings *table,
                           Names join_key);

/* The readers, which fill a Job from one tool's format, and the writers, which turn it into text.
 */
#pragma once

#include "import/job.h"

void clover_read_graph(Job *job, xmlNode *root);
void clover_read_table(Job *job, const char *text);
void kettle_read(Job *job, xmlNode *root);
void datastage_read_export(Job *job, Slice bytes);
void datastage_read_script(Job *job, const char *text);

/* The configuration must outlast the job. */
void joins_read(Job *job, const Config *config);

const char *configuration_write(Job *job);
const char *select_write(Job *job);
const char *select_write_schema(Job *job);

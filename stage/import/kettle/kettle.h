/* What the files that read a Kettle transformation or an Apache Hop pipeline share. Each FlowStep's
 * `source` is the step's element. */
#pragma once

#include "import/flow.h"
#include "import/job_files.h"

/* A kind of step that is imported as a lookup. */
typedef struct {
    const char *type;
    /* What keeps the step from being imported, to follow "it"; or NULL. */
    const char *(*obstacle)(ImportContext *import, xmlNode *step);
    void (*add)(Job *job, const FlowStep *step);
} KettleLookupKind;

extern const KettleLookupKind kettle_stream_lookup, kettle_database_lookup, kettle_database_join,
    kettle_value_mapper, kettle_number_range, kettle_fuzzy_match;

/* kettle_settings.c: a step's settings. A `path` is as in xml_find. */

bool kettle_is_hop(const xmlNode *step);
bool kettle_flag(ImportContext *import, xmlNode *node, const char *path);
size_t kettle_count(ImportContext *import, xmlNode *node, const char *path, size_t otherwise);

/* The setting's text; "" if there is none. */
const char *kettle_text(ImportContext *import, xmlNode *node, const char *path);
const char *kettle_required(ImportContext *import, xmlNode *node, const char *path);

/* The template for a setting whose variables the tool fills in. The job's own folder becomes ".".
 */
const char *kettle_template(ImportContext *import, xmlNode *node, const char *path);

/* The template for a setting whose variables Hop fills in, and Kettle leaves as text. */
const char *kettle_hop_template(ImportContext *import, xmlNode *node, const char *path);

/* The step that gets the rows on which `step` fails; NULL if there is none. */
const char *kettle_error_target(ImportContext *import, xmlNode *step);

/* kettle_inputs.c: the steps that rows start from. */

/* Gives `field` the type that `node` names, with the format at the path `mask` and its marks. */
void kettle_read_type(ImportContext *import, Field *field, xmlNode *node, const char *mask);

/* The fields and the source of a step's rows. `step` may be NULL. */
Feed kettle_input(Job *job, const char *name, xmlNode *step);

/* The table of a lookup that takes it from another step. */
Feed kettle_table(Job *job, const FlowStep *lookup);

/* Makes the feed FEED_SQL, on the connection that `step` names. */
void kettle_use_query(Job *job, Feed *feed, xmlNode *step, const char *query);

/* Such as "MYSQL"; "" if the job does not say. */
const char *kettle_database_type(ImportContext *import, xmlNode *step);

/* kettle_columns.c: the columns of the rows, as they pass from step to step. */

/* Fills in `changes`, `adds` and `changes_are_known` of a step that is not imported. */
void kettle_read_changes(ImportContext *import, FlowStep *step, bool follows_lookup);

/* Makes the job's stream that of the rows which reach `lookup`. */
void kettle_follow_rows(Job *job, const FlowStep *lookup);

/* The name that a new column gets: `name`, with _1, _2 and so on if the stream has that already. */
const char *kettle_free_name(Job *job, const char *name);

/* Adds a column of the lookup's table to the job's stream. */
JobColumn *kettle_add_column(Job *job, const JobLookup *lookup, Field field, const char *name);

/* Adds a key whose value is the stream's column `name`, converted to the type of `field`. */
JobKey *kettle_add_key(Job *job, JobLookup *lookup, const char *name, Field field);

/* Like kettle_add_key, for a table that the tool loads whole. There null equals null. */
void kettle_add_loaded_key(Job *job, JobLookup *lookup, const char *name, Field field);

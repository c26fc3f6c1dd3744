/* Detects which tool a job is from, reads it into a Job, and passes that to a writer. */
#include "import/import.h"

#include "api/table_lookup/translation.h"
#include "base/text.h"
#include "import/job_files.h"
#include "import/readers.h"

#define KINDS                                                                                      \
    "import takes CloverETL's .grf and .cfg, Kettle's .ktr, Hop's .hpl, and DataStage's .dsx or "  \
    "its script"

static void read_xml_job(Job *job, xmlNode *root) {
    if (node_is(root, "Graph"))
        clover_read_graph(job, root);
    else if (node_is(root, "transformation") || node_is(root, "pipeline"))
        kettle_read(job, root);
    else if (is_one_of(node_name(root), "component components application"))
        REFUSE(job->import, xml_place(root), "this is a configuration already; give it with -c");
    else
        REFUSE(job->import, xml_place(root), "unknown kind of job: its root is <%s>; " KINDS,
               node_name(root));
}

static bool has_line(const char *text, const char *start, const char *part) {
    while (*text) {
        Slice line = text_trim(take_line(&text));
        if (slice_starts(line, slice_of(start)) && slice_find(line, slice_of(part)))
            return true;
    }
    return false;
}

static void read_job(Job *job, const char *path) {
    ImportContext *import = job->import;
    Slice bytes = files_load(import, path, "the job");
    if (files_is_xml(bytes)) {
        read_xml_job(job, files_parse(import, bytes, path));
        return;
    }
    /* The markers of each format are ASCII, and ISO-8859-1 decodes any bytes. */
    bool binary = strlen(bytes.data) < bytes.size && (unsigned char)*bytes.data < 0xFE;
    const char *text = binary ? "" : files_decode(import, bytes, "ISO-8859-1", path);
    if (has_line(text, "BEGIN ", "HEADER") || has_line(text, "BEGIN ", "DSJOB"))
        datastage_read_export(job, bytes);
    else if (has_line(text, "##", "STAGE:") || has_line(text, "##", "Operator"))
        datastage_read_script(job, files_decode(import, bytes, "UTF-8", path));
    else if (has_line(text, "type", "ookup"))
        clover_read_table(job, text);
    else
        REFUSE(import, ((Place){path, 1, 0}), "unknown kind of job%s; " KINDS,
               bytes.size ? "" : ": the file is empty");
}

/* Warns of each NAME=VALUE in `list` whose NAME is not one of the job's tables. */
static void check_names(const Job *job, ImportList list, const char *option) {
    ImportContext *import = job->import;
    Names names = {0};
    ADD(import, names, feed_property(import, &job->input));
    FOR_EACH (lookup, job->lookups)
        ADD(import, names, feed_property(import, &(*lookup)->feed));
    for (size_t i = 0; i < list.count; i++) {
        const char *name = import_copy(import, (Slice){list.items[i], strcspn(list.items[i], "=")});
        if (!names_have(names, name))
            NOTE(import, NOWHERE, "%s %s has no effect, because the tables are %s", option, name,
                 import_list(import, names));
    }
}

static char *produce(ImportContext *import, const Config *config) {
    static const char *(*const writers[])(Job *) = {[IMPORT_CONFIGURATION] = configuration_write,
                                                    [IMPORT_SELECT] = select_write,
                                                    [IMPORT_OUTPUT_SCHEMA] = select_write_schema};
    const ImportRequest *request = import->request;
    Job job = {.import = import};
    if (request->job)
        read_job(&job, request->job);
    else
        joins_read(&job, config);
    check_names(&job, request->schemas, "--schema");
    check_names(&job, request->tables, "--sql-table");
    Slice text = slice_of(writers[request->product](&job));
    size_t unfit = text_find_non_xml(text);
    if (unfit < text.size)
        REFUSE(import, (Place){.file = request->job},
               "a name or a value has a control character, or is not UTF-8, at '%.*s'",
               SHOWN(slice_head(slice_from(text, unfit), 20)));
    char *copy = strdup(text.data);
    if (!copy)
        import_out_of_memory(import);
    return copy;
}

static char *produce_or_null(ImportContext *import, const Config *config) {
    if (setjmp(import->exit))
        return NULL;
    return produce(import, config);
}

char *import_run(const ImportRequest *request, const xmlenrich_options *options,
                 xmlenrich_error *error) {
    libxml_start();
    Config config = {0};
    ImportContext import = {request, options, .error = error};
    char *text = request->job || translation_read(&config, options, error)
                     ? produce_or_null(&import, &config)
                     : NULL;
    import_free(&import);
    config_free(&config);
    return text;
}

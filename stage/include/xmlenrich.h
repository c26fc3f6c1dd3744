/* xmlenrich: join XML documents against a lookup table. This header is the library's manual.
 * A lookup is one component of a configuration: a table, the targets that give its keys, and what
 * to write. A stage is the opened set of lookups, with their tables loaded. Open one like this:
 *
 *     xmlenrich_error error;
 *     xmlenrich_options *options = xmlenrich_options_new();
 *     xmlenrich_options_add_table(options, "countries.csv", "//country", &error);
 *     xmlenrich_stage *stage = xmlenrich_open(options, &error);
 *     xmlenrich_options_free(options);
 *
 * A document that is in memory takes one call, from any thread:
 *
 *     char *result = xmlenrich_enrich(stage, bytes, size, &result_size, &error);
 *     free(result);
 *
 * So does a file, which may be compressed, a WARC file or an archive. For folders, use a batch.
 *
 *     xmlenrich_enrich_file(stage, "feed.xml.gz", "enriched.xml.gz", &error);
 *
 * A document from anywhere else goes through a run, in pieces:
 *
 *     xmlenrich_run *run = xmlenrich_run_new(stage, write, context, &error);
 *     while (there is input)
 *         xmlenrich_feed(run, bytes, size, &error);
 *     xmlenrich_finish(run, &error);
 *     xmlenrich_run_free(run);
 *
 *     xmlenrich_close(stage);
 *
 * Failure. A call that can fail returns false or NULL and fills `error`, which the caller owns and
 * may leave NULL. Handles stay usable after a failure. Where a message says `the setting "limit"`,
 * it means that word in xmlenrich_options_set, xmlenrich_options_set_lookup, xmlenrich_batch_set or
 * xmlenrich_describe.
 *
 * Ownership. Strings passed in are copied; they are UTF-8, except for paths and documents. Strings
 * passed to a callback last until it returns. A callback's `context` is never touched, and must
 * last as long as the callback may run. The functions that free a handle accept NULL; no other
 * parameter may be NULL unless it says so.
 *
 * Threads. Any number of threads may share a stage, for every call but xmlenrich_close. Options,
 * runs and batches belong to one thread at a time. A stage does not survive fork() if it uses a
 * database, or if another thread is in a call on it.
 *
 * Callbacks. A callback runs on the thread that made the call, except in a batch with several jobs,
 * and must return: no longjmp, and no C++ exception. It may use other runs and stages. It must not
 * use the run that called it, nor reload or close its stage. A callback that runs during
 * xmlenrich_open has no stage to use yet.
 *
 * The calling program. The library never prints, exits or aborts. It starts threads only if the
 * option "threads" or a batch's "jobs" says so, and to enforce queryTimeout, one for each database
 * connection. It leaves the locale, the umask, the signals, and libxml2's handlers and defaults as
 * they are, and none of them changes a result. (An ODBC driver may do otherwise.) A write to a
 * closed pipe, or past the limit on a file's size, fails the call and raises no signal. The library
 * reads the environment for ${properties}, ASPIRE_HOME, TMPDIR and XMLENRICH_SCANNER. Call
 * xmlCleanupParser, if at all, only after the last xmlenrich_close.
 *
 * Compatibility. What is declared here keeps working in every later release.
 */
#ifndef XMLENRICH_H
#define XMLENRICH_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, as MAJOR.MINOR.PATCH. */
const char *xmlenrich_version(void);

/* ---- Errors ---- */

/* Later releases may add codes at the end. */
typedef enum {
    XMLENRICH_OK,
    XMLENRICH_ERROR_MEMORY,
    XMLENRICH_ERROR_CONFIG,   /* an option, an argument or the configuration is wrong */
    XMLENRICH_ERROR_TABLE,    /* a table could not be loaded whole */
    XMLENRICH_ERROR_DOCUMENT, /* the document is malformed, or cannot take an edit */
    XMLENRICH_ERROR_LIMIT,    /* the document is past a limit, which the message names */
    XMLENRICH_ERROR_OUTPUT,   /* a file could not be written, or a callback returned false */
    XMLENRICH_ERROR_MISS,     /* onMiss, onHit or onNoKey is fail, or too few keys hit */
    XMLENRICH_ERROR_CANCELLED /* by xmlenrich_batch_cancel */
} xmlenrich_code;

/* `file` and `message` may quote input bytes as they are: escape both before showing them. */
typedef struct {
    xmlenrich_code code;
    size_t line;   /* from 1; 0 if there is none */
    size_t column; /* from 1; 0 if there is none */
    char file[1024];
    char message[2048];
} xmlenrich_error;

/* ---- Options: what a stage is opened from ---- */

typedef struct xmlenrich_options xmlenrich_options;

/* Returns NULL if memory ran out. */
xmlenrich_options *xmlenrich_options_new(void);
void xmlenrich_options_free(xmlenrich_options *options);

/* Add a configuration; lookups run in the order added. A file is read by xmlenrich_open.
 * Relative paths in a text start at the working directory, unless "home" is set. Messages about a
 * text give `name` and a line, or no place at all if `name` is NULL. */
bool xmlenrich_options_add_file(xmlenrich_options *options, const char *path,
                                xmlenrich_error *error);
bool xmlenrich_options_add_text(xmlenrich_options *options, const char *text, const char *name,
                                xmlenrich_error *error);

/* Adds a lookup with no configuration: `xpath` selects what holds the keys, the first column of
 * `table` has them, and the other columns are written as attributes. `table` is a CSV, .xlsx, JSON,
 * XML or SQLite file, "-" for standard input, or "odbc:CONNECTION". It is read by xmlenrich_open.
 * `table` may be NULL if xmlenrich_options_on_rows gives the rows, and `xpath` may be NULL if the
 * lookup is only for xmlenrich_get: it then leaves documents as they are. */
bool xmlenrich_options_add_table(xmlenrich_options *options, const char *table, const char *xpath,
                                 xmlenrich_error *error);

/* Changes the lookup that xmlenrich_options_add_table added last. Those marked + may be given many
 * times, and of the others the last value stands. xmlenrich_open checks the values.
 *
 *     "name"           NAME                   at first the file's, without folder and extension;
 *                                             "table" if there is no file
 *     "rows"           XPATH                  the elements that are an XML table's rows
 *     "query"          SQL                    the query that gives a database's rows
 *     "no-header"      true or false          the table has no labels: use column1, column2...
 *     "where"        + COLUMN=VALUE           loads only such rows; also != < <= > >=
 *     "key"          + COLUMN[:TYPE][=XPATH]  the key column, or each part of a composite key
 *     "key-pattern"  + REGEX                  each match in a target, or its group, is a key
 *     "element"      + XPATH                  more that holds keys
 *     "values"       + A,B=NAME               the columns to write, and new names for them
 *     "template"     + NAME=TEXT              writes NAME, with cells for each {COLUMN} in TEXT
 *     "default"      + COLUMN=TEXT            what to write on a miss
 *     "no-values"      true or false          writes nothing: the lookup only filters
 *     "set"          + NAME=VALUE             any configuration element, or ELEMENT.ATTRIBUTE
 */
bool xmlenrich_options_set_lookup(xmlenrich_options *options, const char *setting,
                                  const char *value, xmlenrich_error *error);

/* Sets an option for all lookups. The last value for a name stands.
 *
 *     "property"        NAME=VALUE        gives ${NAME} a value
 *     "connection"      NAME=ODBC-STRING  defines what connectionPoolName names
 *     "namespace"       PREFIX=URI        binds a prefix in every XPath
 *     "limit"           NAME=VALUE        depth, attributes, hold, expansion, cell or tree
 *     "home"            FOLDER            the base of relative paths in configurations
 *     "input-encoding"  NAME              the documents' encoding, whatever they declare
 *     "format"          auto, xml, lenient or html
 *     "engine"          auto, libxml2 or tree
 *     "threads"         N or auto         how many may work on one load or one large document; 1
 *     "explain-misses"  true or false     whether the statistics say why keys missed, at some cost
 *     "trial"           true or false     whether they also have the first edits and a better key
 *                                         column, and onMiss fail acts as keep
 *     "compile"         true or false     whether opening first writes each compiled table
 */
bool xmlenrich_options_set(xmlenrich_options *options, const char *option, const char *value,
                           xmlenrich_error *error);

/* Receives warnings, from any thread that uses the stage, so possibly from several at once.
 * Their code is XMLENRICH_OK. Without a callback they are dropped. */
typedef void xmlenrich_warning_fn(void *context, const xmlenrich_error *warning);
void xmlenrich_options_on_warning(xmlenrich_options *options, xmlenrich_warning_fn *callback,
                                  void *context);

/* Called now and then while xmlenrich_open loads a table, with the `rows` read so far from `done`
 * of `total` bytes. `total` is 0 if it is not known. */
typedef void xmlenrich_progress_fn(void *context, const char *lookup, size_t rows, size_t done,
                                   size_t total);
void xmlenrich_options_on_progress(xmlenrich_options *options, xmlenrich_progress_fn *callback,
                                   void *context);

/* Makes the lookup named `lookup` take its rows from `callback`, in place of any other source.
 * xmlenrich_open calls the callback, and so does each xmlenrich_reload. The callback passes the
 * column labels and then every row to xmlenrich_add_row. If it returns false, the load fails.
 * Lookups with the same callback and context may share one call. If the lookup's compiled table
 * exists, that is used and the callback is not called, unless the option "compile" is set. */
typedef struct xmlenrich_rows xmlenrich_rows;
typedef bool xmlenrich_rows_fn(void *context, xmlenrich_rows *rows);
bool xmlenrich_options_on_rows(xmlenrich_options *options, const char *lookup,
                               xmlenrich_rows_fn *callback, void *context, xmlenrich_error *error);

/* Call this only from an xmlenrich_rows_fn. Each row has as many cells as there are labels; a NULL
 * cell is empty. If this returns false, stop: the load has failed, and will report the cause. */
bool xmlenrich_add_row(xmlenrich_rows *rows, const char *const *cells, size_t count);

/* ---- Stage: the lookups, with their tables loaded ---- */

typedef struct xmlenrich_stage xmlenrich_stage;

/* Reads the configurations and loads every table. `options` may be freed afterwards. */
xmlenrich_stage *xmlenrich_open(const xmlenrich_options *options, xmlenrich_error *error);

/* Free the stage's runs and batches first. */
void xmlenrich_close(xmlenrich_stage *stage);

/* Loads again each table that comes from SQL, from a callback or from a file that has changed,
 * while runs go on. A document sees only the tables that were there when it began. If a table fails
 * to load or is still being written, it stays as it was and the call fails, but the other tables
 * are still replaced. A bad file is reported only once. To learn whether a file is open for
 * writing, the call takes a lease on it for an instant, which may send the process a SIGURG.
 * A table with a relative path fails while the working directory is not that of xmlenrich_open. */
bool xmlenrich_reload(xmlenrich_stage *stage, xmlenrich_error *error);

typedef enum { XMLENRICH_FAILED = -1, XMLENRICH_MISS, XMLENRICH_HIT } xmlenrich_answer;

/* Looks up one key, given as its `count` parts in UTF-8. On a hit, `callback` gets each name that
 * the lookup writes, in order, with its value. A value may be empty, and has no NUL after it. The
 * values of several rows are joined as in an attribute.
 * `lookup` is the lookup's name, and may be NULL if the stage has only one lookup. */
typedef void xmlenrich_value_fn(void *context, const char *name, const char *value, size_t size);
xmlenrich_answer xmlenrich_get(xmlenrich_stage *stage, const char *lookup, const char *const *key,
                               size_t count, xmlenrich_value_fn *callback, void *context,
                               xmlenrich_error *error);

/* Describes the tables, the targets and the documents finished so far, as a JSON object to which
 * later releases may add fields. Keys count only in documents that did not fail. Release the result
 * with free(). */
char *xmlenrich_statistics(xmlenrich_stage *stage, xmlenrich_error *error);

/* Sends a warning for each target that has matched nothing in the documents finished so far, and
 * for each lookup in which no key has hit. Call it after the last document. */
void xmlenrich_warn_unmatched(xmlenrich_stage *stage);

/* ---- A whole document in one call. A record that onMiss would reject fails it: use a run. ---- */

/* Returns the result, in the document's own encoding, and sets `*result_size`, unless that is NULL.
 * A NUL follows the result, and is not counted. Release the result with free(). */
char *xmlenrich_enrich(xmlenrich_stage *stage, const char *bytes, size_t size, size_t *result_size,
                       xmlenrich_error *error);

/* Enriches an xmlDocPtr in place. The tree must come from the libxml2 that this library is
 * linked with. Nodes stay where they are, except that a dropped record, and the content that an
 * edit replaces, are freed. After a failure the tree is as it was, unless memory ran out. The tree
 * is read as libxml2 writes it, without indenting. That text must be well-formed, and messages
 * count lines in it. */
struct _xmlDoc; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
bool xmlenrich_enrich_tree(xmlenrich_stage *stage, struct _xmlDoc *document,
                           xmlenrich_error *error);

/* Enriches the file `input` into `output`, which is written wholly or not at all. The input may be
 * compressed, a WARC file, or a tar or zip archive; output to .gz, .zst, .xz or .bz2 is compressed.
 * If `input` is a folder, so is `output`. This is a batch with no other setting. */
bool xmlenrich_enrich_file(xmlenrich_stage *stage, const char *input, const char *output,
                           xmlenrich_error *error);

/* ---- Hits and misses ---- */

/* One key that was looked up. The texts are UTF-8. Later releases may add members at the end. */
typedef struct {
    bool is_hit;
    const char *lookup;   /* its name */
    const char *document; /* its name; "" if it has none */
    const char *url;      /* the document's; NULL if that is not known */
    size_t line;          /* of the target's start tag in the input */
    size_t part_count;
    const char *const *parts; /* of the key, as the document spells them */
    size_t value_count;       /* 0 in a miss; an empty value is left out */
    const char *const *names, *const *values;
} xmlenrich_key;

/* Hits come in the document's order, and so do misses, but not in one order with each other. */
typedef bool xmlenrich_key_fn(void *context, const xmlenrich_key *key);

/* ---- Run: one document after another, on one thread ---- */

typedef struct xmlenrich_run xmlenrich_run;

/* Receives the output, in pieces. Returning false fails the document. */
typedef bool xmlenrich_write_fn(void *context, const char *bytes, size_t size);

xmlenrich_run *xmlenrich_run_new(xmlenrich_stage *stage, xmlenrich_write_fn *write, void *context,
                                 xmlenrich_error *error);
void xmlenrich_run_free(xmlenrich_run *run);

/* Receives each record that onMiss rejects, as one whole <reject> element in UTF-8. Set it before
 * the first document: without it, a record to be rejected fails its document. A document's rejects
 * come lookup by lookup, so those of a second lookup wait for xmlenrich_finish, in $TMPDIR if they
 * are large. */
void xmlenrich_run_on_reject(xmlenrich_run *run, xmlenrich_write_fn *write, void *context);

/* Receive each key that hits, and each that misses. Either callback may be NULL, and one that
 * returns false fails the document. A document that fails may have sent some keys already. Call
 * this between documents. */
void xmlenrich_run_on_keys(xmlenrich_run *run, xmlenrich_key_fn *on_hit, xmlenrich_key_fn *on_miss,
                           void *context);

/* In place of those, receive a line of JSON for each key: one or more whole lines at a time, in
 * UTF-8. `write` may be NULL, for no more lines. */
void xmlenrich_run_on_hit(xmlenrich_run *run, xmlenrich_write_fn *write, void *context);
void xmlenrich_run_on_miss(xmlenrich_run *run, xmlenrich_write_fn *write, void *context);

/* Starts a document that messages call `name`, abandoning an unfinished one. Optional: feeding a
 * new or finished run starts a document with no name. */
void xmlenrich_begin(xmlenrich_run *run, const char *name);

/* Tells what is known of the document besides its bytes. Call it before the first xmlenrich_feed.
 * An empty value takes the fact back. A failure fails the document.
 *
 *     "path"          $path in XPath, and a hint of the format; at first, the document's name
 *     "url"           $url in XPath, and the base of its links
 *     "content-type"  as HTTP gives it; decides the format, and its charset the encoding
 *     "format"        auto, xml, lenient or html, in place of the stage's option
 *     "encoding"      the real one, whatever the document, its "content-type" or the stage's option
 *                     "input-encoding" says
 */
bool xmlenrich_describe(xmlenrich_run *run, const char *fact, const char *value,
                        xmlenrich_error *error);

/* Takes the document's next bytes, not compressed, in pieces of any size, and writes the output
 * that later input cannot change; under the option "threads", some of that waits for later calls.
 * After a failure, each call returns the same error until
 * xmlenrich_finish or xmlenrich_begin. */
bool xmlenrich_feed(xmlenrich_run *run, const char *bytes, size_t size, xmlenrich_error *error);

/* Optional, to save a copy. Returns a buffer for the next `size` bytes: read into it, and pass its
 * start to the very next xmlenrich_feed. If this returns NULL, use a buffer of your own. */
char *xmlenrich_room(xmlenrich_run *run, size_t size);

/* Ends the document. The root's end tag is written only here, and only if all is well, so the
 * output of a failed document is never well-formed. Either way the run is ready for another. */
bool xmlenrich_finish(xmlenrich_run *run, xmlenrich_error *error);

/* Later releases may add flags. */
enum {
    XMLENRICH_HAD_TARGET = 1, /* some lookup found a target, whether or not its key hit */
    XMLENRICH_CHANGED =
        2 /* the output differs from the input; it is empty if the root was dropped */
};

/* The flags that hold for the document that was last finished. */
unsigned xmlenrich_outcome(const xmlenrich_run *run);

/* ---- Batch: files, folders and streams of documents ---- */

typedef struct xmlenrich_batch xmlenrich_batch;

xmlenrich_batch *xmlenrich_batch_new(xmlenrich_stage *stage, xmlenrich_error *error);
void xmlenrich_batch_free(xmlenrich_batch *batch);

/* A batch needs inputs, and one of "output", "output-dir" and "in-place". Those marked + may be
 * given many times, and of the others the last value stands. As a FILE, "-" is standard input or
 * output. A batch on a stage that is a "trial" writes no file, and needs no output.
 *
 *     "input"       + FILE or FOLDER   may be compressed, a WARC file, or a tar or zip archive
 *     "files-from"    FILE             more inputs, one a line or ended by NUL
 *     "include"     + GLOB             what to take from folders; all markup and containers
 *     "documents"     nul, lines or concat   how each input is divided, if it holds many
 *     "base-url"      URL              the address that the inputs were fetched from
 *     "output"        FILE             written wholly or not at all, and compressed by its suffix
 *     "output-dir"    FOLDER           gets a file for each input
 *     "in-place"      true or false    replaces each input that gets an edit
 *     "copy-rest"     true or false    copies files that were skipped or failed to "output-dir"
 *     "resume"        true or false    skips inputs whose output is up to date
 *     "fail-fast"     true or false    stops at the first document that fails
 *     "min-hit-rate"  PERCENT          no file is replaced if a lookup finds fewer of its keys
 *     "rejects"       FILE             where onMiss reject moves records to
 *     "hits"          FILE             gets a line of JSON for each hit
 *     "misses"        FILE             the same for each miss
 *     "jobs"          N or auto        how many threads may work; the stage's option "threads"
 *     "list"          true or false    whether the report names the documents that failed or had
 *                                      no target, which takes memory for each; true
 */
bool xmlenrich_batch_set(xmlenrich_batch *batch, const char *setting, const char *value,
                         xmlenrich_error *error);

/* A batch's callbacks may be NULL. With one job they run on the thread of xmlenrich_batch_run. With
 * more they run on any of the batch's threads, but never two at once. Of the batch's functions they
 * may call only xmlenrich_batch_cancel. Warnings go to the stage's callback.
 *
 * Failures, keys and rejects come in the order of the documents; keys and rejects only from
 * documents that did not fail. A callback that returns false stops the batch, and fails it. */

/* Receives why a document failed, and each failure that is no one document's fault. A refusal
 * before the work starts, and a cancelling, go only to the `error` of xmlenrich_batch_run. */
typedef void xmlenrich_failure_fn(void *context, const xmlenrich_error *failure);
void xmlenrich_batch_on_failure(xmlenrich_batch *batch, xmlenrich_failure_fn *callback,
                                void *context);

/* As for a run. These are called whether or not there are files for the same. */
void xmlenrich_batch_on_keys(xmlenrich_batch *batch, xmlenrich_key_fn *on_hit,
                             xmlenrich_key_fn *on_miss, void *context);
void xmlenrich_batch_on_reject(xmlenrich_batch *batch, xmlenrich_write_fn *write, void *context);

/* Called often, even within a document, with the `documents` done and the `bytes` read so far. */
typedef void xmlenrich_advance_fn(void *context, size_t documents, size_t bytes);
void xmlenrich_batch_on_progress(xmlenrich_batch *batch, xmlenrich_advance_fn *callback,
                                 void *context);

/* Does the work. A document that fails does not stop the others, but the call then fails, and
 * `error` is the first failure. Settings that would overwrite an input or a table are refused with
 * XMLENRICH_ERROR_CONFIG before anything is written. A batch may be changed and run again. */
bool xmlenrich_batch_run(xmlenrich_batch *batch, xmlenrich_error *error);

/* Makes the batch's current run, or else its next, end soon with XMLENRICH_ERROR_CANCELLED. Files
 * that were finished stay, and unfinished ones are removed. A wait for a named pipe, or for the
 * reader of an output, is not cut short. Any thread may call this, and so may a signal handler. */
void xmlenrich_batch_cancel(xmlenrich_batch *batch);

/* Describes the batch's last run as a JSON object, to which later releases may add fields: its
 * "documents", "failed", "failures", "no_target", "skipped", "up_to_date", "copied", "bytes" and
 * "seconds". The other fields are the stage's, and count since that was opened. Release the result
 * with free(). */
char *xmlenrich_batch_report(xmlenrich_batch *batch, xmlenrich_error *error);

#ifdef __cplusplus
}
#endif

#endif

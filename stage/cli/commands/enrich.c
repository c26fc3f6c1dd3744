/* The default command, which enriches documents: runs a batch, and adds to it the progress bar, the
 * reloading of tables, --stats, --report and the summary of --dry-run. */
#include "base/clock.h"
#include "batch/batch.h"
#include "cli/batch_options.h"
#include "cli/commands/commands.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/reloader.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "cli/trial_report.h"
#include "io/path.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    const Arguments *arguments;
    BatchOptions options;
    Batch batch;
    bool writes_report;
    Output report;
    double started;
} Enrichment;

bool enrich_accepts(const Arguments *arguments) {
    BatchOptions options;
    bool ok = batch_options_read(&options, arguments);
    batch_options_free(&options);
    return ok;
}

/* Whether the run reloads its tables at SIGHUP, and does not end there. */
static bool reloads_tables(const Arguments *arguments) {
    const char *const *value = arguments->value;
    return value[OPTION_DOCUMENTS] || value[OPTION_NULL] || value[OPTION_RELOAD];
}

void enrich_prepare(const Arguments *arguments) {
    signals_start(reloads_tables(arguments));
}

static void show_message(void *context, const Error *message) {
    const Enrichment *enrichment = context;
    if (message->code != XMLENRICH_OK)
        log_error(message);
    else if (!enrichment->arguments->value[OPTION_QUIET])
        log_warning(NULL, message);
}

static void show_progress(void *context, size_t documents, size_t bytes) {
    (void)context;
    progress_advance(documents, bytes);
}

static void start_progress(const Enrichment *enrichment) {
    const BatchSettings *settings = &enrichment->options.batch;
    const InputList *inputs = &enrichment->batch.inputs;
    bool to_stdout =
        !settings->is_dry_run && settings->output && path_is_standard(settings->output);
    if (!progress_is_wanted(enrichment->arguments) || (to_stdout && isatty(STDOUT_FILENO)))
        return;
    /* The next command in a pipe may write to the terminal, so the bar waits for a second. */
    progress_start(settings->framing ? 0 : inputs->entries.count,
                   settings->resume ? 0 : input_list_bytes(inputs), to_stdout ? 1 : 0);
}

/* Called before the batch runs, so that a long run does not end with an unwritable report. */
static bool open_report(Enrichment *enrichment) {
    const char *path = enrichment->options.batch.report;
    OutputOptions options = {.compression = compression_of_name(path),
                             .readers = enrichment->batch.checked.readers,
                             .unfinished = &unfinished_files};
    if (output_open(&enrichment->report, path, options))
        return true;
    log_error(&enrichment->report.error);
    return output_close(&enrichment->report, false);
}

/* Prints the statistics and a dry run's findings, and writes the report, if they are wanted. */
static bool write_summaries(Enrichment *enrichment) {
    const char *const *value = enrichment->arguments->value;
    if (!value[OPTION_STATS] && !value[OPTION_REPORT] && !value[OPTION_DRY_RUN])
        return true;
    Summary summary = {.totals = batch_totals(&enrichment->batch),
                       .statistics = read_statistics(enrichment->batch.stage),
                       .seconds = clock_seconds() - enrichment->started};
    bool ok = summary.statistics != NULL;
    if (ok && value[OPTION_STATS])
        summary_print(&summary);
    if (ok && value[OPTION_DRY_RUN])
        ok = trial_report_print(&summary);
    if (enrichment->writes_report) {
        ok = output_close(&enrichment->report, ok && summary_report(&summary, &enrichment->report));
        if (enrichment->report.broken)
            log_error(&enrichment->report.error);
    }
    json_decref(summary.statistics);
    return ok;
}

static void write_summaries_at_signal(void *context) {
    Enrichment *enrichment = context;
    batch_halt(&enrichment->batch);
    log_status(NULL);
    write_summaries(enrichment);
}

static void print_closing_warnings(const Enrichment *enrichment) {
    const char *const *value = enrichment->arguments->value;
    const InputList *inputs = &enrichment->batch.inputs;
    const BatchTotals *totals = batch_totals(&enrichment->batch);
    if (value[OPTION_QUIET])
        return;
    xmlenrich_warn_unmatched(enrichment->batch.stage);
    bool has_many = inputs->folders || inputs->entries.count != 1 || totals->documents > 1 ||
                    totals->skipped || totals->current || totals->copied_entries;
    if (has_many && !value[OPTION_STATS])
        summary_warn(totals);
}

static BatchStatus run_batch(Enrichment *enrichment) {
    const BatchOptions *options = &enrichment->options;
    Reloader reloader = {0};
    if (reloads_tables(enrichment->arguments) &&
        !reloader_start(&reloader, enrichment->batch.stage, options->reload_seconds))
        return BATCH_FAILED;
    start_progress(enrichment);
    signals_set_hook(write_summaries_at_signal, enrichment);
    BatchStatus status = batch_run(&enrichment->batch);
    log_status(NULL);
    reloader_stop(&reloader);
    return status;
}

static Status enrich_all(Enrichment *enrichment) {
    const BatchSettings *settings = &enrichment->options.batch;
    enrichment->writes_report = settings->report && !settings->is_dry_run;
    if (enrichment->writes_report && !open_report(enrichment))
        return STATUS_FAILED;
    enrichment->started = clock_seconds();
    BatchStatus status = run_batch(enrichment);
    if (status == BATCH_DONE || status == BATCH_FAILED)
        print_closing_warnings(enrichment);
    signals_postpone();
    bool summarised = status != BATCH_REFUSED && write_summaries(enrichment);
    if (status == BATCH_REFUSED && enrichment->writes_report)
        output_close(&enrichment->report, false);
    signals_allow();
    if (status == BATCH_REFUSED)
        return STATUS_REFUSED;
    if (status == BATCH_PIPE_CLOSED)
        signals_die(SIGPIPE);
    return summarised && status == BATCH_DONE ? STATUS_DONE : STATUS_FAILED;
}

Status enrich_run(const Arguments *arguments, xmlenrich_stage *stage) {
    Enrichment enrichment = {.arguments = arguments};
    BatchSettings *settings = &enrichment.options.batch;
    Status status = STATUS_REFUSED;
    if (batch_options_read(&enrichment.options, arguments)) {
        settings->unfinished = &unfinished_files;
        BatchStop stop;
        stop_init(&stop);
        settings->stop = &stop;
        settings->callbacks = (BatchCallbacks){show_message, show_progress, .context = &enrichment};
        Error error;
        if (batch_init(&enrichment.batch, stage, settings, &error))
            status = enrich_all(&enrichment);
        else
            log_error(&error);
        batch_free(&enrichment.batch);
        stop_free(&stop);
    }
    batch_options_free(&enrichment.options);
    return status;
}

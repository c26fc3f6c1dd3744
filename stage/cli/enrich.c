#include "bar.h"
#include "clash.h"
#include "commands.h"
#include "describe.h"
#include "message.h"
#include "moment.h"
#include "path.h"
#include "quit.h"
#include "reloader.h"
#include "resume.h"
#include "worker.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool enrich_accepts(const Arguments *arguments) {
    Plan plan;
    if (!plan_read(&plan, arguments))
        return false;
    const char *list = arguments->value[OPTION_FILES_FROM];
    size_t piped = !list && arguments->operand_count == 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        piped += path_is_standard(arguments->operands[i]);
    if (piped && !plan.output)
        return FAIL_USAGE("--%s needs files or folders, not standard input",
                          plan.in_place ? "in-place" : "output-dir");
    return piped + (list && path_is_standard(list)) <= 1 ||
           FAIL_USAGE("standard input, '-', can be read only once");
}

void enrich_prepare(const Arguments *arguments) {
    Plan plan;
    quit_on_signals(plan_read(&plan, arguments) && plan_reloads(&plan));
}

static void start_bar(const Crew *crew) {
    const Plan *plan = crew->plan;
    bool standard = plan->output && path_is_standard(plan->output);
    if (!bar_is_wanted(crew->listing->arguments) || (standard && isatty(STDOUT_FILENO)))
        return;
    /* The next command in a pipe may write to the terminal, so a short run keeps off it. */
    bar_start(plan->framing ? 0 : listing_count(crew->listing),
              plan->resume ? 0 : listing_bytes(crew->listing), standard ? 1 : 0);
}

static bool work(Crew *crew, Output *output, Summary *summary) {
    Reloader reloader = {0};
    if (plan_reloads(crew->plan) &&
        !reloader_start(&reloader, crew->stage, crew->plan->reload_seconds))
        return false;
    start_bar(crew);
    double started = moment_now();
    bool ok = crew_work(crew, output, summary);
    summary->seconds = moment_now() - started;
    say_status(NULL);
    reloader_stop(&reloader);
    return ok;
}

static bool work_into_one_output(Crew *crew, Summary *summary) {
    const char *path = crew->plan->output;
    Output output;
    bool ok = output_open(&output, path, path_ends_with(path, ".gz"));
    output.only_copy = output.temporary && clash_is_input(crew->listing, path);
    ok = ok && work(crew, &output, summary);
    bool keep = ok && !summary->incomplete && (summary->documents || crew->plan->framing);
    return output_close(&output, keep) || (ok && !keep && !output.broken);
}

static bool is_batch(const Listing *listing, const Summary *summary) {
    return listing->folders || listing_count(listing) != 1 || summary->documents > 1 ||
           summary->skipped || summary->current;
}

/* `report` is NULL if none is wanted. */
static bool sum_up(const Crew *crew, const Summary *summary, Output *report) {
    const char *const *value = crew->listing->arguments->value;
    xmlenrich_warn_unmatched(crew->stage);
    if (!value[OPTION_QUIET] && !value[OPTION_STATS] && is_batch(crew->listing, summary))
        summary_warn(summary);
    if (!value[OPTION_STATS] && !report)
        return true;
    json_t *statistics = read_statistics(crew->stage);
    if (!statistics)
        return false;
    if (value[OPTION_STATS])
        summary_print(summary, statistics);
    bool ok = !report || summary_report(summary, statistics, report);
    json_decref(statistics);
    return ok;
}

static bool enrich_all(Crew *crew) {
    const Plan *plan = crew->plan;
    /* Opened first, so that a long run does not end by finding that it cannot be written. */
    const char *path = crew->listing->arguments->value[OPTION_REPORT];
    Output report;
    if (path && !output_open(&report, path, path_ends_with(path, ".gz")))
        return output_close(&report, false);
    Summary summary = {.skipped = crew->listing->skipped, .keeps_names = path != NULL};
    bool done = plan->output ? work_into_one_output(crew, &summary) : work(crew, NULL, &summary);
    bool told = sum_up(crew, &summary, path ? &report : NULL);
    if (path)
        told = output_close(&report, told);
    summary_free(&summary);
    return done && told && summary.failed == 0;
}

static bool check_nothing_rejects(const json_t *statistics) {
    const json_t *lookups = json_object_get(statistics, "stages");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(lookups); i++) {
        const json_t *lookup = json_array_get(lookups, i);
        if (strcmp(json_string_value(json_object_get(lookup, "on_miss")), "reject") == 0)
            ok = FAIL_USAGE("the lookup '%s' has onMiss reject, which needs --rejects FILE",
                            json_string_value(json_object_get(lookup, "name")));
    }
    return ok;
}

static Status enrich_with_rejects(Crew *crew) {
    const Plan *plan = crew->plan;
    if (plan->folder && !path_make_folder(plan->folder)) {
        say(plan->folder, "cannot create this folder: %s", strerror(errno));
        return STATUS_FAILED;
    }
    const char *path = crew->listing->arguments->value[OPTION_REJECTS];
    if (!path)
        return enrich_all(crew) ? STATUS_DONE : STATUS_FAILED;
    bool replaces_input =
        plan->in_place || (plan->output && clash_is_input(crew->listing, plan->output));
    Rejects rejects;
    if (!rejects_open(&rejects, path, replaces_input || plan->resume))
        return STATUS_REFUSED;
    crew->rejects = &rejects;
    bool ok = enrich_all(crew);
    crew->rejects = NULL;
    return rejects_close(&rejects) && ok ? STATUS_DONE : STATUS_FAILED;
}

Status enrich_run(const Arguments *arguments, xmlenrich_stage *stage) {
    Plan plan;
    Listing listing = {0};
    Crew crew = {.stage = stage, .plan = &plan, .listing = &listing};
    json_t *statistics = read_statistics(stage);
    bool ready =
        statistics && plan_read(&plan, arguments) && listing_gather(&listing, arguments, &plan) &&
        clash_check(&listing, &plan) && clash_check_sources(arguments, statistics) &&
        (arguments->value[OPTION_REJECTS] || check_nothing_rejects(statistics)) &&
        (!plan.resume || resume_find_last_change(&crew.last_change, arguments, statistics));
    plan.hold = count_in(statistics, "hold_limit");
    json_decref(statistics);
    Status status = ready ? enrich_with_rejects(&crew) : STATUS_REFUSED;
    listing_free(&listing);
    return status;
}

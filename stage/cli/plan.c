#include "plan.h"

#include "message.h"
#include "path.h"

#include <sched.h>

#include <stdlib.h>
#include <string.h>

enum { MOST_JOBS = 1024, MOST_SECONDS = 1000000000 };

static bool read_jobs(Plan *plan, const char *text) {
    if (!text) {
        cpu_set_t cores;
        bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
        plan->jobs = known ? (size_t)CPU_COUNT(&cores) : 1;
        return true;
    }
    char *end;
    plan->jobs = strtoul(text, &end, 10);
    return (!*end && plan->jobs >= 1 && plan->jobs <= MOST_JOBS) ||
           FAIL_USAGE("--jobs takes a number from 1 to %d, not '%s'", MOST_JOBS, text);
}

static bool read_reload(Plan *plan, const char *text) {
    if (!text)
        return true;
    char *end;
    plan->reload_seconds = strtod(text, &end);
    return (!*end && plan->reload_seconds > 0 && plan->reload_seconds <= MOST_SECONDS) ||
           FAIL_USAGE("--reload takes a number of seconds above 0, not '%s'", text);
}

static bool read_framing(Plan *plan, const char *const *value) {
    static const char *const names[] = {
        [FRAMING_NUL] = "nul", [FRAMING_LINES] = "lines", [FRAMING_CONCAT] = "concat"};
    if (value[OPTION_NULL] && value[OPTION_DOCUMENTS])
        return FAIL_USAGE("give either -0 or --documents, not both");
    const char *name = value[OPTION_NULL] ? names[FRAMING_NUL] : value[OPTION_DOCUMENTS];
    for (Framing framing = FRAMING_NUL; name && framing <= FRAMING_CONCAT; framing++)
        if (strcmp(name, names[framing]) == 0)
            plan->framing = framing;
    return !name || plan->framing ||
           FAIL_USAGE("--documents takes nul, lines or concat, not '%s'", name);
}

static bool is_wide_encoding(const char *name) {
    return strcasestr(name, "UCS") || strcasestr(name, "Unicode") ||
           (strcasestr(name, "UTF") && (strstr(name, "16") || strstr(name, "32")));
}

static bool check_combination(const Plan *plan, const char *encoding) {
    if ((plan->output != NULL) + (plan->folder != NULL) + plan->in_place > 1)
        return FAIL_USAGE("give only one of --output, --output-dir and --in-place");
    if (plan->resume && plan->in_place)
        return FAIL_USAGE("--resume does not go with --in-place: a file's time cannot tell "
                          "whether it has been enriched");
    if (plan->resume && plan->output && path_is_standard(plan->output))
        return FAIL_USAGE("--resume applies only with --output-dir or --output");
    if (plan->framing && (!plan->output || plan->resume))
        return FAIL_USAGE("--documents writes one stream, so it does not go with --output-dir, "
                          "--in-place or --resume");
    if (plan->framing && encoding && is_wide_encoding(encoding))
        return FAIL_USAGE("--documents cannot divide a stream in %s", encoding);
    return true;
}

bool plan_read(Plan *plan, const Arguments *arguments) {
    const char *const *value = arguments->value;
    *plan = (Plan){.output = value[OPTION_OUTPUT],
                   .folder = value[OPTION_OUTPUT_DIR],
                   .in_place = value[OPTION_IN_PLACE] != NULL,

                   .resume = value[OPTION_RESUME] != NULL,
                   .fail_fast = value[OPTION_FAIL_FAST] != NULL};
    if (!plan->output && !plan->folder && !plan->in_place)
        plan->output = "-";
    return read_jobs(plan, value[OPTION_JOBS]) && read_reload(plan, value[OPTION_RELOAD]) &&
           read_framing(plan, value) && check_combination(plan, value[OPTION_INPUT_ENCODING]);
}

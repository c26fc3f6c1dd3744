#include "cli/reloader.h"

#include "api/stage.h"
#include "base/clock.h"
#include "cli/messages.h"

#include <signal.h>
#include <string.h>

enum { MAX_SECONDS = 1000000000 };

bool reloader_read_seconds(const char *text, double *seconds) {
    *seconds = 0;
    if (!text)
        return true;
    char *end;
    *seconds = strtod(text, &end);
    if (!*end && *seconds > 0 && *seconds <= MAX_SECONDS)
        return true;
    return FAIL_USAGE("--reload takes a number of seconds above 0, not '%s'", text);
}

static void await_hangup_or_timeout(double seconds) {
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    struct timespec timeout = timespec_of(seconds);
    sigtimedwait(&hangup, NULL, seconds > 0 ? &timeout : NULL);
}

static void reload(xmlenrich_stage *stage) {
    xmlenrich_error error;
    if (xmlenrich_reload(stage, &error))
        return;
    reload_note_table_kept(&error);
    log_error(&error);
}

static void *keep_reloading(void *context) {
    Reloader *reloader = context;
    while (!reloader->stopping) {
        await_hangup_or_timeout(reloader->seconds);
        if (!reloader->stopping)
            reload(reloader->stage);
    }
    return NULL;
}

bool reloader_start(Reloader *reloader, xmlenrich_stage *stage, double seconds) {
    *reloader = (Reloader){.stage = stage, .seconds = seconds};
    int cause = pthread_create(&reloader->thread, NULL, keep_reloading, reloader);
    reloader->running = cause == 0;
    if (!reloader->running)
        return FAIL_COMMAND("cannot start a thread: %s", strerror(cause));
    return true;
}

void reloader_stop(Reloader *reloader) {
    if (!reloader->running)
        return;
    reloader->stopping = true;
    pthread_kill(reloader->thread, SIGHUP);
    pthread_join(reloader->thread, NULL);
}

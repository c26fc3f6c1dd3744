#include "cli/reloader.h"

#include "base/clock.h"
#include "cli/messages.h"

#include <signal.h>
#include <string.h>

static void await_hangup_or_timeout(double seconds) {
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    struct timespec timeout = timespec_of(seconds);
    sigtimedwait(&hangup, NULL, seconds > 0 ? &timeout : NULL);
}

static void reload(xmlenrich_stage *stage) {
    static const char kept[] = "; the old table is kept";
    xmlenrich_error error;
    if (xmlenrich_reload(stage, &error))
        return;
    memcpy(error.message + strnlen(error.message, sizeof error.message - sizeof kept), kept,
           sizeof kept);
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

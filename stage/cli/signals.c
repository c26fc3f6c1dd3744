#include "cli/signals.h"

#include <signal.h>
#include <unistd.h>

AtomicFileList unfinished_files = ATOMIC_FILE_LIST_INIT;

static pthread_mutex_t hook_mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*hook)(void *context);
static void *hook_context;

void signals_set_hook(void (*callback)(void *context), void *context) {
    pthread_mutex_lock(&hook_mutex);
    hook = callback;
    hook_context = context;
    pthread_mutex_unlock(&hook_mutex);
}

void signals_postpone(void) {
    pthread_mutex_lock(&hook_mutex);
    hook = NULL;
}

void signals_allow(void) {
    pthread_mutex_unlock(&hook_mutex);
}

void signals_die(int number) {
    atomic_file_remove_all(&unfinished_files);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

/* A thread and not a handler, because it must wait for files that are being created. */
static void *await_signal(void *signals) {
    enum { HOOK_SECONDS = 10 };
    int number;
    if (sigwait(signals, &number) != 0)
        return NULL;
    /* The hook may write to a pipe that nobody reads. */
    alarm(HOOK_SECONDS);
    pthread_mutex_lock(&hook_mutex);
    if (hook)
        hook(hook_context);
    signals_die(number);
}

/* A signal that nohup or a shell's & has set to be ignored stays ignored. */
static void add_unless_ignored(sigset_t *signals, int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(signals, number);
}

void signals_start(bool hangup_reloads) {
    static sigset_t fatal;
    sigemptyset(&fatal);
    add_unless_ignored(&fatal, SIGINT);
    add_unless_ignored(&fatal, SIGTERM);
    if (!hangup_reloads)
        add_unless_ignored(&fatal, SIGHUP);
    sigset_t blocked = fatal;
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    /* A write to a closed pipe then fails, and the command calls signals_die(SIGPIPE) itself. */
    signal(SIGPIPE, SIG_IGN);

    pthread_t thread;
    if (pthread_create(&thread, NULL, await_signal, &fatal) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
}

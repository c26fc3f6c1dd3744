#include "quit.h"

#include "commands.h"
#include "message.h"
#include "temporary.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

void quit_by_signal(int number) {
    temporary_remove_all();
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

void quit_for_memory(void) {
    temporary_remove_all();
    say_into(NULL);
    say(NULL, "out of memory");
    _exit(STATUS_FAILED);
}

/* A thread and not a handler, because it must wait for files that are being created. */
static void *await_signal(void *signals) {
    int number;
    if (sigwait(signals, &number) == 0)
        quit_by_signal(number);
    return NULL;
}

/* What nohup or a shell's & has set to be ignored stays so. */
static void add_unless_ignored(sigset_t *signals, int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(signals, number);
}

void quit_on_signals(bool hangup_reloads) {
    static sigset_t fatal;
    sigemptyset(&fatal);
    add_unless_ignored(&fatal, SIGINT);
    add_unless_ignored(&fatal, SIGTERM);
    if (!hangup_reloads)
        add_unless_ignored(&fatal, SIGHUP);
    sigset_t blocked = fatal;
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    /* The write fails instead, and the output then quits by this signal. */
    signal(SIGPIPE, SIG_IGN);

    pthread_t thread;
    if (pthread_create(&thread, NULL, await_signal, &fatal) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
}

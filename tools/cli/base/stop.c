#include "stop.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int stopping;
static atomic_int caught;

static void on_signal(int number) {
    atomic_store(&caught, number);
    atomic_store(&stopping, 1);
}

/* A handler, unlike SIG_IGN, is not handed down to ffmpeg. */
static void do_nothing(int number) {
    (void)number;
}

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {0};
    if (number == SIGHUP && sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        return; /* nohup */
    /* No SA_RESTART: a read that waits on a pipe must return. */
    action = (struct sigaction){.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void mels_cli_catch_signals(void) {
    handle(SIGINT, on_signal);
    handle(SIGTERM, on_signal);
    handle(SIGHUP, on_signal);
    handle(SIGPIPE, do_nothing);
    handle(SIGXFSZ, do_nothing);
}

void mels_cli_stop(void) {
    atomic_store(&stopping, 1);
}

int mels_cli_stopping(void) {
    return atomic_load(&stopping);
}

int mels_cli_is_stopping(void *unused) {
    (void)unused;
    return mels_cli_stopping();
}

void mels_cli_raise_caught_signal(void) {
    const int number = atomic_load(&caught);
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

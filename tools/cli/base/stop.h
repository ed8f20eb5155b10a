/* Stopping in good order: a signal or a fatal error only raises a flag, which every long loop looks at. */
#ifndef MELS_CLI_STOP_H
#define MELS_CLI_STOP_H

/* Catches SIGINT, SIGTERM and SIGHUP, and turns SIGPIPE and SIGXFSZ into errors of the write. */
void mels_cli_catch_signals(void);

void mels_cli_stop(void);
int mels_cli_stopping(void);

/* The same, as a callback of the library's. */
int mels_cli_is_stopping(void *unused);

/* If a signal was caught, dies of it, so that a shell or a scheduler sees why. */
void mels_cli_raise_caught_signal(void);

#endif

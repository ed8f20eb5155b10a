/* decode_server FOLDER [LIBRARY]: runs decode_dump many times over, in forks of one process that has loaded LIBRARY.
 * Loading libraries, and FFmpeg's above all, takes several times as long as a short read.
 *
 * Each line of standard input is a working folder and decode_dump's arguments, with tabs between them. The fork prints
 * to the files "stdout" and "stderr" in FOLDER, and the answer is a line with its wait status. */
int dump_main(int argc, char **argv);
#define main dump_main
#include "dump.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

#include <dlfcn.h>
#include <sys/wait.h>

enum { MOST_WORDS = 32, MOST_SECONDS = 60 };

static void redirect(int target, const char *path, int flags) {
    const int opened = open(path, flags, 0600);
    if (opened < 0 || dup2(opened, target) < 0)
        abort();
    close(opened);
}

static int serve(char *line) {
    char *words[MOST_WORDS + 1] = {NULL};
    int count = 0;
    for (char *word = strtok(line, "\t\n"); word && count < MOST_WORDS; word = strtok(NULL, "\t\n"))
        words[count++] = word;
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, "stdout", O_WRONLY | O_CREAT | O_EXCL);
    redirect(STDERR_FILENO, "stderr", O_WRONLY | O_CREAT | O_EXCL);
    alarm(MOST_SECONDS);
    return count && chdir(words[0]) == 0 ? dump_main(count, words) : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc < 2 || chdir(argv[1]) != 0)
        return EXIT_FAILURE;
    /* If this fails, so does each fork's own attempt, which is then part of its report. */
    if (argc > 2)
        dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
    for (char line[8192]; fgets(line, sizeof line, stdin);) {
        unlink("stdout");
        unlink("stderr");
        const pid_t child = fork();
        if (child == 0)
            return serve(line);
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child)
            return EXIT_FAILURE;
        printf("%d\n", status);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}

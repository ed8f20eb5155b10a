/* On Windows, system returns the exit status as it is. */
#define WIFEXITED(status) 1
#define WEXITSTATUS(status) (status)
#define WTERMSIG(status) 0

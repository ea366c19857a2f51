/* For tests that run under an emulator. Criterion starts each worker by executing the test program
 * again, which the host's kernel cannot do, so this execve() takes the place of the C library's. */
#include <stddef.h>
#include <unistd.h>

#ifdef EMULATOR_SCRIPT
extern char **environ;

__attribute__((visibility("default"))) int execve(const char *path, char *const argv[], char *const envp[])
{
    (void)argv; /* A worker takes no arguments. */
    environ = (char **)envp;
    return execl(EMULATOR_SCRIPT, EMULATOR_SCRIPT, path, (char *)NULL);
}
#endif

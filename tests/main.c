/* Criterion runs each test in a worker and ignores how the worker exits, so a sanitizer's report at
 * exit would go unseen. Here a dying worker leaves a mark in a file that the runner holds open. */
#include <criterion/criterion.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MARK_FILE "DIMEXPR_TEST_MARK_FILE"

/* Weak, so that it is NULL in a build with no sanitizer. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));

static void leave_mark(void)
{
    const char *path = getenv(MARK_FILE);
    int file = path ? open(path, O_WRONLY | O_APPEND) : -1;
    if (file >= 0 && write(file, "!", 1) == 1)
        close(file);
}

/* A worker never enters main(). */
__attribute__((constructor)) static void watch_sanitizers(void)
{
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(leave_mark);
}

/* Criterion starts a worker by patching main(), so it must be able to find this one. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    char path[] = "/tmp/dimexpr-test-XXXXXX";
    int marks = mkstemp(path);
    if (marks < 0 || setenv(MARK_FILE, path, 1) != 0) {
        perror(path);
        return EXIT_FAILURE;
    }
    struct criterion_test_set *tests = criterion_initialize();
    bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    bool reported = lseek(marks, 0, SEEK_END) > 0;
    if (reported)
        fputs("A sanitizer reported a fault in a test, so the run fails.\n", stderr);
    unlink(path);
    return passed && !reported ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The files of external weights, when a rewritten model is saved. Each test runs in a folder of its own. */
#include "formats/model/rewritten.h"
#include "tests/fixture.h"
#include "tests/support/onnx_text.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[] = "/tmp/dimexpr-test-XXXXXX";

static void enter_folder(void)
{
    open_ctx();
    cr_assert(mkdtemp(root) && !chdir(root) && !mkdir("old", 0700) && !mkdir("new", 0700));
}

/* Removes all that is in a folder, and returns how many things that was. */
static size_t empty_out(const char *folder)
{
    size_t count = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char path[1024];
        (void)snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            count += 1 + (entry->d_type == DT_DIR ? empty_out(path) : 0);
            (void)remove(path);
        }
    }
    if (listing)
        closedir(listing);
    return count;
}

static void leave_folder(void)
{
    close_ctx();
    empty_out(root);
    rmdir(root);
}

TestSuite(weights, .init = enter_folder, .fini = leave_folder);

static void put_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void put_text(const char *path, const char *text)
{
    put_file(path, text, strlen(text));
}

static bool has_text(const char *path, const char *text)
{
    char found[64] = "";
    FILE *file = fopen(path, "rb");
    return file && fread(found, 1, sizeof found - 1, file) == strlen(text) && fclose(file) == 0 &&
           strcmp(found, text) == 0;
}

#define EXTERNAL(file) "1:2 2:1 13{1'location' 2'" file "'} 14:1"

/* Saves a model with an initializer in one file and a function's constant in another. Returns the warning. */
static const char *save(const char *first, const char *second, const char *path)
{
    char text[1024];
    /* clang-format off */
    (void)snprintf(text, sizeof text,
        MODEL(INITIALIZER("w", EXTERNAL("%s")) NODE("F", LOCAL OUT("y")) OUTPUT("w") OUTPUT("y"))
        FUNCTION("F", RESULT("q") STATEMENT("Constant", OUT("q") "5{1'value' 5{" EXTERNAL("%s") "} 20:4}"))
        FUNCTION("Unused", RESULT("q") STATEMENT("Constant", OUT("q") "5{1'value' 5{" EXTERNAL("unused") "} 20:4}")),
        first, second);
    /* clang-format on */
    const encoded file = encode_protobuf(ctx, text);
    put_file("old/model.onnx", file.bytes, file.size);
    dx_model *model = dx_model_open(ctx, "old/model.onnx");
    dx_graph *graph = dx_graph_new(ctx);
    cr_assert_eq(dx_model_build(model, graph), DX_OK, "%s", dx_ctx_message(ctx));
    const char *warning = "";
    dxi_save_rewritten(model, graph, path, &warning);
    return warning;
}

Test(weights, those_that_are_needed_go_along)
{
    cr_assert_eq(mkdir("old/deep", 0700), 0);
    put_text("old/a", "first");
    put_text("old/deep/b", "second");
    put_text("old/unused", "third");
    for (int round = 0; round < 2; round++) {
        cr_expect_null(save("a", "./deep/b", "new/out.onnx"));
        cr_expect_eq(dx_ctx_status(ctx), DX_OK, "%s", dx_ctx_message(ctx));
        cr_expect(has_text("new/a", "first") && has_text("new/deep/b", "second"));
    }
    cr_expect_eq(empty_out("new"), 4);
}

Test(weights, no_other_file_is_replaced)
{
    put_text("old/a", "first");
    put_text("old/b", "second");
    static const char *const others[] = {"Second", "second and more", "sec"};
    for (size_t i = 0; i < DX_COUNT(others); i++) {
        put_text("new/b", others[i]);
        save("a", "b", "new/out.onnx");
        expect_failure(DX_ERR_IO, "a different file");
        cr_expect(has_text("new/b", others[i]));
        cr_expect_eq(empty_out("new"), 1);
    }
}

Test(weights, the_model_does_not_take_their_place)
{
    put_text("old/a", "first");
    save("a", "a", "old/a");
    expect_failure(DX_ERR_IO, "would overwrite");
    cr_expect(has_text("old/a", "first"));
    save("a", "a", "new/a");
    expect_failure(DX_ERR_IO, "would overwrite");
    cr_expect_eq(empty_out("new"), 0);
}

Test(weights, one_that_is_absent_or_outside_gives_a_warning)
{
    char absolute[64];
    (void)snprintf(absolute, sizeof absolute, "%s/outside", root);
    put_text("outside", "text");
    put_text("old/a", "first");
    cr_assert(!symlink("../outside", "old/link") && !symlink("..", "old/up") && !mkfifo("old/pipe", 0600));
    const char *const cases[][2] = {{"absent", "no such file"},    {"pipe", "no such file"},
                                    {"../outside", "outside the"}, {"../old/a", "outside the"},
                                    {absolute, "outside the"},     {"link", "outside the"},
                                    {"up/outside", "outside the"}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        const char *warning = save(cases[i][0], "a", "new/out.onnx");
        cr_expect(warning && strstr(warning, cases[i][0]) && strstr(warning, cases[i][1]), "%s", cases[i][0]);
        cr_expect_eq(empty_out("new"), 2, "%s", cases[i][0]);
    }
    cr_expect_null(save("absent", "a", "old/out.onnx"));
}

Test(weights, a_store_that_the_model_links_to_counts_as_its_folder)
{
    cr_assert(!mkdir("store", 0700) && !symlink("../store/1", "old/model.onnx") &&
              !symlink("../store/2", "old/a"));
    put_text("store/2", "first");
    cr_expect_null(save("a", "a", "new/out.onnx"));
    cr_expect(has_text("new/a", "first"));
}

Test(weights, a_copy_that_fails_leaves_nothing)
{
    enum { ROOM = 4096 };
    cr_assert_eq(mkdir("old/deep", 0700), 0);
    put_text("old/deep/a", "first");
    put_file("old/b", (char[2 * ROOM]){0}, sizeof(char[2 * ROOM]));
    struct rlimit before;
    cr_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && !getrlimit(RLIMIT_FSIZE, &before));
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ROOM, before.rlim_max}), 0);
    save("deep/a", "b", "new/out.onnx");
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &before), 0);
    expect_failure(DX_ERR_IO, "the weights in 'b' could not be copied");
    cr_expect_eq(empty_out("new"), 0);
}

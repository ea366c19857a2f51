/* The models that the operands of a command name. */
#include "cli.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool add_path(file_list *files, const char *path)
{
    char **paths = (char **)realloc((void *)files->paths, (files->count + 1) * sizeof(char *));
    if (!paths)
        return out_of_memory();
    files->paths = paths;
    paths[files->count] = strdup(path);
    return paths[files->count++] || out_of_memory();
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Of all JSON files, those of Paddle have their weights beside them. */
static bool is_model(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix || strcmp(suffix, ".json") != 0)
        return suffix && (strcmp(suffix, ".onnx") == 0 || strcmp(suffix, ".pt2") == 0);
    char weights[PATH_MAX];
    (void)snprintf(weights, sizeof weights, "%.*s.pdiparams", (int)(suffix - path), path);
    return access(weights, F_OK) == 0;
}

static bool add_folder(file_list *files, const char *folder);

/* A link to a folder is not followed, since it may lead in a circle. */
static bool add_entry(file_list *files, const char *folder, const char *name)
{
    const size_t length = strlen(folder), size = length + strlen(name) + 2;
    char *path = malloc(size);
    if (!path)
        return out_of_memory();
    (void)snprintf(path, size, "%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", name);
    struct stat status;
    const bool ok = lstat(path, &status) == 0 && S_ISDIR(status.st_mode)
                        ? add_folder(files, path)
                        : !is_model(path) || add_path(files, path);
    free(path);
    return ok;
}

static bool add_folder(file_list *files, const char *folder)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0)
        complain("%s: cannot read the folder: %s", folder, strerror(errno));
    bool ok = count >= 0;
    for (int i = 0; i < count; i++) {
        ok = ok && add_entry(files, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool add_models(file_list *files, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_path(files, path);
    const size_t before = files->count;
    files->has_folder = true;
    if (!add_folder(files, path))
        return false;
    if (files->count == before)
        complain("%s: the folder holds no .onnx file, no .pt2 file and no Paddle program", path);
    return files->count > before;
}

bool has_suffix(const char *path, const char *suffix)
{
    const char *last = strrchr(path, '.');
    return last && strcasecmp(last, suffix) == 0;
}

void free_files(file_list *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->paths[i]);
    free((void *)files->paths);
}

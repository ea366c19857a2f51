/* What the parts of the command share. */
#ifndef DIMEXPR_CLI_H
#define DIMEXPR_CLI_H

#include <dimexpr/model.h>

#include <jansson.h>
#include <stdio.h>

enum { EXIT_FINE, EXIT_FAULT_FOUND, EXIT_TROUBLE };

typedef enum option_id {
    OPTION_ALL,
    OPTION_JSON,
    OPTION_BIND,
    OPTION_ASSUME,
    OPTION_INPUT,
    OPTION_READ_EXTERNAL,
    OPTION_RUNTIME,
    OPTION_STRICT,
    OPTION_OUTPUT,
    OPTION_NAME,
    OPTION_AXIS,
    OPTION_PLOT,
    OPTION_LARGEST,
    OPTION_MEMORY,
    OPTION_SAMPLE,
    OPTION_TRTEXEC,
    OPTION_SUBST,
    OPTION_BATCH,
    OPTION_LIMIT,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

typedef struct option {
    option_id id;
    const char *value; /* NULL for a flag. */
} option;

enum { MOST_OPERANDS = 2 };

typedef struct arguments {
    const char **operands;
    size_t operand_count;
    option *options;
    size_t option_count;
} arguments;

typedef struct command {
    const char *name;
    const char *operands[MOST_OPERANDS]; /* Their names. */
    unsigned options;                    /* A bit for each option_id that it takes. */
    bool repeats_operand;                /* Its only one. */
    bool takes_formula;                  /* Which may start with a minus sign. */
    const char *help;
    int (*run)(dx_ctx *ctx, const arguments *args);
} command;

/* arguments.c. A function that returns false has complained. */

bool parse_arguments(const command *cmd, int count, const char *const *words, arguments *args);
void free_arguments(arguments *args);
/* Returns the last option of that kind, or NULL. */
const option *find_option(const arguments *args, option_id id);

/* Calls `take` on the value of each option of one kind. A failure of the context is blamed on it. */
typedef bool value_taker(dx_ctx *ctx, void *state, const char *value);
bool take_values(dx_ctx *ctx, const arguments *args, option_id id, value_taker *take, void *state);
/* The same for values of the form NAME=VALUE, of which --bind and --limit take lists. */
typedef bool pair_taker(dx_ctx *ctx, void *state, const char *name, const char *value);
bool take_pairs(dx_ctx *ctx, const arguments *args, option_id id, pair_taker *take, void *state);

/* Returns a name without the quotes that a formula would have around it, in the same memory. */
const char *unquote(char *name);
/* Does not complain. */
bool read_integer(const char *text, int64_t *value);
/* Takes an integer of any sign, or `true` or `false`. */
bool parse_value(const char *name, const char *text, int64_t *value);
/* Returns a context with the limits that the arguments set, or NULL. */
dx_ctx *new_context(const arguments *args);

/* terminal.c */

/* Complains, and returns false. */
bool out_of_memory(void);
bool wants_color(FILE *stream);
/* Escapes control characters. */
void write_escaped(FILE *stream, const char *text);
/* Each writes a line to standard error, with control characters escaped. */
void complain(const char *format, ...) DX_PRINTF(1, 2);
void caution(const char *text);
void remark(const char *text);
/* Complains of the context's failure, if there is one, and returns whether there is none. `subject` may
 * be NULL. */
bool succeeded(const dx_ctx *ctx, const char *subject);

/* json.c */

/* Returns a JSON string, or NULL if memory ran out. Bytes that are not UTF-8 are written as \xNN. */
json_t *json_text(const char *text);
/* Prints the value and frees it. Returns false if it is NULL or memory ran out. */
bool print_json(json_t *value);

/* report_json.c */

/* Does not end the last line. `depth` is that of the objects around it. */
bool print_report_as_json(dx_ctx *ctx, const dx_report *report, int depth);

/* models.c */

#define READ_EXTERNAL_HELP \
    "  --read-external      read small constants from external files in the model's folder\n"
#define SIZE_OPTIONS \
    (1U << OPTION_BIND | 1U << OPTION_ASSUME | 1U << OPTION_INPUT | 1U << OPTION_READ_EXTERNAL)
#define SIZE_OPTIONS_HELP                                                                         \
    "  --bind NAME=N,...    fix input sizes or values: --bind batch=2,seq=7\n"                    \
    "  --assume COND        take a condition as given, and may repeat: --assume 'seq % 8 == 0'\n" \
    "  --input NAME=SHAPE   replace an input's shape, and may repeat: --input "                   \
    "'x=[batch,3,h,w]'\n" READ_EXTERNAL_HELP

#define MODEL_OPTIONS (SIZE_OPTIONS | 1U << OPTION_RUNTIME)
#define MODEL_OPTIONS_HELP \
    SIZE_OPTIONS_HELP      \
    "  --runtime NAME       follow onnxruntime where it differs from ONNX: --runtime onnxruntime\n"

/* Opens a model, and returns its report with the options applied, which has yet to run; or NULL.
 * `model` is NULL for a command that writes none. */
dx_report *open_report(dx_ctx *ctx, const arguments *args, const char *path, dx_model **model);
/* Opens and runs that of the first operand, and returns the exit status. Errors in the model go to standard
 * error. */
int run_without_errors(dx_ctx *ctx, const arguments *args, dx_report **report);
unsigned text_flags(const arguments *args);
/* Prints the text unless it is NULL, and returns whether the context has not failed. */
bool print_text(const dx_ctx *ctx, const char *text);

/* rewrite.c */

/* Returns NULL if it has complained, or the context has failed. */
typedef dx_rewrite *rewriter(dx_ctx *ctx, const arguments *args, dx_report *report);
/* Opens the model, rewrites it, saves it and returns the exit status. `usage` is the complaint for no -o. */
int write_rewritten(dx_ctx *ctx, const arguments *args, const char *usage, rewriter *rewrite_report);

/* files.c */

typedef struct file_list {
    char **paths;
    size_t count;
    bool has_folder;
} file_list;

/* Adds a path or, for a folder, each model in it and below it, in the order of their names. */
bool add_models(file_list *files, const char *path);
void free_files(file_list *files);
/* Ignores case. A command that writes text asks for a suffix, so that a slip cannot replace the model. */
bool has_suffix(const char *path, const char *suffix);

/* The commands. */

#define COMMON_HELP                                    \
    "  --limit NAME=N,...   change the limits below\n" \
    "  -h, --help           show this help\n"

extern const command check_command, explain_command, optimize_command, unfreeze_command, cost_command,
    sizes_command, emit_command, simplify_command, prove_command;

/* batch.c */

int prove_batch(const arguments *args, const char *path);

#endif

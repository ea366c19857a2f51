/* dx_parse() reads the arithmetic. What it does not know is read here first, and stands in its text as a
 * symbol. */
#include "formats/torch/guard_code.h"

#include "formats/torch/arguments.h"

#include <dimexpr/simplify.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS

enum { DEEPEST = 32, LONGEST_PATH = 512 };

/* The paths of the arguments. PyTorch gives their nesting as a tree, in JSON of its own. */

typedef struct path_lister {
    const dxi_guard_reader *reader;
    const json_t *named_tuples;
    char path[LONGEST_PATH];
    size_t leaf;
} path_lister;

static json_t *parse_nested(dx_ctx *ctx, const json_t *text)
{
    const bool is_list = json_is_string(text) && *json_string_value(text) == '[';
    return is_list ? dxi_parse_json(ctx, json_string_value(text), json_string_length(text),
                                    "the program's signature")
                   : NULL;
}

static void list_paths(path_lister *p, const json_t *tree, size_t length, size_t depth);

/* A key is spelled both as an item and as an attribute, since the class of its container decides. */
static void list_child(path_lister *p, const json_t *child, const json_t *key, size_t index, size_t length,
                       size_t depth)
{
    char *end = p->path + length;
    const size_t room = sizeof p->path - length;
    const int added = json_is_string(key)
                          ? snprintf(end, room, "['%s']", json_string_value(key))
                          : snprintf(end, room, "[%lld]", key ? json_integer_value(key) : (long long)index);
    list_paths(p, child, added > 0 && (size_t)added < room ? length + (size_t)added : length, depth + 1);
}

static void list_paths(path_lister *p, const json_t *tree, size_t length, size_t depth)
{
    const json_t *children = json_object_get(tree, "children_spec"),
                 *context = json_object_get(tree, "context");
    if (!json_is_string(json_object_get(tree, "type"))) {
        json_object_setn_new_nocheck(p->reader->paths, p->path, length, json_integer((json_int_t)p->leaf++));
        return;
    }
    json_t *parsed = parse_nested(p->reader->program->ctx, context);
    const json_t *keys = json_is_array(json_array_get(parsed, 0)) ? json_array_get(parsed, 0) : parsed;
    if (!keys && json_is_string(context))
        keys = json_object_get(json_object_get(p->named_tuples, json_string_value(context)), "field_names");
    for (size_t i = 0; i < json_array_size(children) && depth < DEEPEST; i++)
        list_child(p, json_array_get(children, i), json_array_get(keys, i), i, length, depth);
    json_decref(parsed);
}

dxi_guard_reader dxi_new_guard_reader(const dxi_torch_program *program)
{
    const dxi_guard_reader reader = {program, json_object()};
    const json_t *module = json_object_get(program->root, "graph_module");
    const json_t *call =
        json_object_get(json_array_get(json_object_get(module, "module_call_graph"), 0), "signature");
    json_t *spec = parse_nested(program->ctx, json_object_get(call, "in_spec"));
    const json_t *groups =
        json_object_get(json_array_get(spec, 1), "children_spec"); /* Positional, and by keyword. */
    path_lister lister = {&reader, json_object_get(module, "treespec_namedtuple_fields"), "L"};
    for (size_t group = 0, next = 0; group < json_array_size(groups); group++) {
        const json_t *arguments = json_object_get(json_array_get(groups, group), "children_spec");
        for (size_t i = 0; i < json_array_size(arguments); i++, next++)
            list_child(&lister, json_array_get(arguments, i),
                       json_array_get(json_object_get(call, "forward_arg_names"), next), next, 1, 0);
    }
    json_decref(spec);
    return reader;
}

void dxi_free_guard_reader(dxi_guard_reader *reader)
{
    json_decref(reader->paths);
}

/* The signature lists the items of *args as args_0 and so on, and those of **kwargs by their keys. */
static const json_t *find_leaf(const dxi_guard_reader *reader, const char *path)
{
    const json_t *found = json_object_get(reader->paths, path);
    const char *item = strstr(path, "']["), *rest = item ? strchr(item + 2, ']') : NULL;
    if (found || !rest)
        return found;
    char spread[LONGEST_PATH];
    const char *key = item + strlen("'][");
    if (*key == '\'')
        (void)snprintf(spread, sizeof spread, "L[%s", key);
    else
        (void)snprintf(spread, sizeof spread, "%.*s_%.*s'%s", (int)(item - path), path, (int)(rest - key),
                       key, rest);
    return json_object_get(reader->paths, spread);
}

static const dxi_torch_input *input_at(const dxi_guard_reader *reader, const char *path)
{
    static const char flat[] = "L['flat_args'][";
    const json_t *found = find_leaf(reader, path);
    if (!found && strncmp(path, flat, strlen(flat)) != 0)
        return NULL;
    const size_t leaf = found ? (size_t)json_integer_value(found) : strtoul(path + strlen(flat), NULL, 10);
    for (size_t i = 0; i < reader->program->input_count; i++)
        if (reader->program->inputs[i].leaf == leaf)
            return &reader->program->inputs[i];
    return NULL;
}

/* Reads `L[...]`, and moves past it. Returns the size or the integer that it stands for, or NULL. */
static const dx_expr *read_source(const dxi_guard_reader *reader, const char **at)
{
    static const char size[] = ".size()[";
    char path[LONGEST_PATH] = "L";
    size_t length = 1;
    for (++*at; (**at == '[' || **at == '.') && strncmp(*at, size, strlen(size)) != 0;) {
        const bool is_item = **at == '[';
        const int span = (int)(is_item ? strcspn(*at + 1, "]") : strcspn(*at + 1, ".[() ,"));
        length += (size_t)snprintf(path + length, sizeof path - length, is_item ? "[%.*s]" : "['%.*s']", span,
                                   *at + 1);
        *at += 1 + span + (is_item && (*at)[1 + span]);
        if (length >= sizeof path)
            return NULL;
    }
    const dxi_torch_input *input = input_at(reader, path);
    const dx_type *type = input ? dx_value_type(input->value->built) : NULL;
    if (**at != '.')
        return dx_type_dims(type).count == 0 && dx_type_contents(type).items ? dx_type_contents(type).items[0]
                                                                             : NULL;
    char *end = NULL;
    const size_t axis = strtoul(*at + strlen(size), &end, 10);
    *at = end + (*end == ']');
    return axis < dx_type_dims(type).count ? dx_type_dims(type).items[axis] : NULL;
}

/* Floats. */

static bool has_few_digits(double factor)
{
    enum { DIGITS_TO_SPARE = 12 };
    int exponent = 0;
    const double digits = ldexp(frexp(factor, &exponent), DIGITS_TO_SPARE);
    return digits == floor(digits);
}

const dx_expr *dxi_float_product(dx_ctx *ctx, double factor, const dx_expr *size)
{
    const dx_expr *exact = dx_exact_float(ctx, factor), *product = exact ? dx_mul(ctx, exact, size) : NULL;
    return !product || has_few_digits(factor) ? product : dx_float64(ctx, product);
}

/* Formulas. */

/* A formula while its text is rewritten. */
typedef struct draft {
    const dxi_guard_reader *reader;
    char *text;
    size_t length;
    const dx_expr **symbols, **meanings;
    size_t count;
    size_t rounding_factors; /* Floats whose products may round. */
} draft;

static const dx_expr *read_formula(const dxi_guard_reader *reader, const char **at, size_t depth);

/* Those that dx_parse() lacks. */
typedef enum function { FLOAT, FLOOR, CEIL, TRUNC, ABS, ROOT, NO_FUNCTION } function;

static function function_named(const char *word, size_t length)
{
    static const char *const names[] = {"float",      "math.floor", "math.ceil",
                                        "math.trunc", "abs",        "torch._sym_sqrt"};
    function which = FLOAT;
    while (which < NO_FUNCTION && !dxi_has_word(names[which], word, length))
        which++;
    return which;
}

static const dx_expr *apply(dx_ctx *ctx, function which, const dx_expr *x)
{
    if (!x || dx_expr_is_condition(x) || which == ROOT)
        return NULL;
    if (which == FLOAT)
        return x;
    const dx_expr *one = dx_integer(ctx, 1), *down = dx_floordiv(ctx, x, one), *up = dx_ceildiv(ctx, x, one);
    if (which == ABS)
        return dx_max(ctx, x, dx_neg(ctx, x));
    return which == TRUNC   ? dx_select(ctx, dx_ge(ctx, x, dx_integer(ctx, 0)), down, up)
           : which == FLOOR ? down
                            : up;
}

static const dx_expr *read_operand(const dxi_guard_reader *reader, const char **at, size_t depth)
{
    ++*at;
    const dx_expr *operand = read_formula(reader, at, depth + 1);
    return **at == ')' && ++*at ? operand : NULL;
}

/* Reads from the opening bracket on. Of a square root, only the whole part has a formula. */
static const dx_expr *read_call(const dxi_guard_reader *reader, function called, const char **at,
                                size_t depth)
{
    dx_ctx *ctx = reader->program->ctx;
    const size_t length = strspn(*at + 1, NAME_CHARACTERS);
    if ((called != FLOOR && called != TRUNC) || function_named(*at + 1, length) != ROOT ||
        (*at)[1 + length] != '(')
        return apply(ctx, called, read_operand(reader, at, depth));
    *at += 1 + length;
    const dx_expr *square = apply(ctx, FLOAT, read_operand(reader, at, depth));
    return square && **at == ')' && ++*at ? dx_isqrt(ctx, square) : NULL;
}

static const dx_expr *read_float(draft *d, const char **at)
{
    json_error_t error;
    json_t *number = json_loads(*at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    const double value = json_number_value(number);
    const dx_expr *exact = number ? dx_exact_float(d->reader->program->ctx, value) : NULL;
    *at += number ? error.position : 0;
    d->rounding_factors += !has_few_digits(value);
    json_decref(number);
    return exact;
}

static bool stand_in(draft *d, const dx_expr *meaning)
{
    const char *name = d->text + d->length + 1;
    d->length += (size_t)sprintf(d->text + d->length, "'#%zu", d->count);
    d->symbols[d->count] = dx_signed_symbol(d->reader->program->ctx, name);
    d->meanings[d->count++] = meaning;
    d->text[d->length++] = '\'';
    return meaning;
}

/* Moves past one word or sign. Returns false if it cannot be read. */
static bool rewrite_word(draft *d, const char **at, size_t depth)
{
    static const char of_torch[] = "torch.sym_";
    if (strncmp(*at, of_torch, strlen(of_torch)) == 0)
        *at += strlen(of_torch); /* It has max, min and float. */
    const char *word = *at;
    const size_t length = strspn(word, NAME_CHARACTERS), digits = strspn(word, DIGITS);
    if (word[0] == 'L' && word[1] == '[')
        return stand_in(d, read_source(d->reader, at));
    if (digits && (word[digits] == '.' || word[digits] == 'e'))
        return stand_in(d, read_float(d, at));
    const function called = word[length] == '(' ? function_named(word, length) : NO_FUNCTION;
    if (called != NO_FUNCTION) {
        *at += length;
        return stand_in(d, read_call(d->reader, called, at, depth));
    }
    *at += length ? length : *word != '\0';
    memcpy(d->text + d->length, word, (size_t)(*at - word));
    d->length += (size_t)(*at - word);
    return *word != '\'' && *word != '"';
}

static bool has_only_stand_ins(const draft *d, const dx_expr *formula)
{
    return formula && dx_expr_symbols(d->reader->program->ctx, formula).count == d->count;
}

/* Only one product that rounds is followed: the whole operand of a function. */
static const dx_expr *finish(const draft *d, bool is_operand)
{
    dx_ctx *ctx = d->reader->program->ctx;
    const dx_expr *parsed = dx_parse(ctx, d->text);
    const bool is_one_product = is_operand && d->rounding_factors == 1 && dx_expr_kind(parsed) == DX_MUL &&
                                dx_expr_operands(parsed).count == 2;
    if (!has_only_stand_ins(d, parsed) || (d->rounding_factors && !is_one_product))
        return NULL;
    const dx_expr *formula = dx_substitute(ctx, parsed, d->symbols, d->meanings, d->count);
    return d->rounding_factors ? dx_float64(ctx, formula) : formula;
}

/* Reads up to the end, or to the bracket that closes a call. */
static const dx_expr *read_formula(const dxi_guard_reader *reader, const char **at, size_t depth)
{
    enum { SHORTEST_WORD = 3, LONGEST_STAND_IN = 12 };
    const size_t room = strlen(*at) / SHORTEST_WORD + 2;
    draft d = {reader, calloc(room, SHORTEST_WORD + LONGEST_STAND_IN),
               .symbols = (const dx_expr **)calloc(room, 2 * sizeof(dx_expr *))};
    d.meanings = d.symbols ? d.symbols + room : NULL;
    bool is_read = d.text && d.symbols && depth < DEEPEST;
    for (size_t open = 0; is_read && **at && (open || **at != ')');) {
        open = open + (**at == '(') - (**at == ')');
        is_read = rewrite_word(&d, at, depth);
    }
    const dx_expr *formula = is_read ? finish(&d, depth > 0) : NULL;
    free(d.text);
    free((void *)d.symbols);
    return formula;
}

const dx_expr *dxi_read_guard(const dxi_guard_reader *reader, const char *code)
{
    dx_ctx *ctx = reader->program->ctx;
    if (!code || strlen(code) > dx_ctx_limit(ctx, DX_LIMIT_TEXT_LENGTH) || dx_ctx_status(ctx) != DX_OK)
        return NULL;
    const dx_expr *condition = read_formula(reader, &code, 0);
    if (dx_ctx_status(ctx) != DX_ERR_NOMEM)
        dx_ctx_clear(ctx);
    return !*code && dx_expr_is_condition(condition) ? condition : NULL;
}

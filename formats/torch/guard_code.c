/* dx_parse() reads the arithmetic. What it does not know is read here first, and stands in its text as a
 * symbol. */
#include "formats/torch/guard_code.h"

#include "formats/torch/python_numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS

enum { DEEPEST = 32 };

/* A formula while its text is rewritten. */
typedef struct draft {
    const dxi_guard_reader *reader;
    char *text;
    size_t length;
    dxi_python_number *meanings; /* Of the symbols '#0', '#1' and so on. */
    size_t count;
} draft;

static dxi_python_number read_formula(const dxi_guard_reader *reader, const char **at, size_t depth);

static bool skip(const char **at, const char *text)
{
    const bool is_there = dxi_starts_with(*at, text);
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

/* Those that dx_parse() lacks. */
typedef enum function { FLOOR, CEIL, TRUNC, ROOT, ABS, FLOAT, NO_FUNCTION } function;

static function skip_function(const char **at)
{
    static const char *const names[] = {"math.floor(",      "math.ceil(", "math.trunc(",
                                        "torch._sym_sqrt(", "abs(",       "torch.sym_float("};
    function which = FLOOR;
    while (which < NO_FUNCTION && !skip(at, names[which]))
        which++;
    return which;
}

static dxi_python_number apply(dx_ctx *ctx, function which, dxi_python_number x)
{
    if (which == FLOOR || which == CEIL || which == TRUNC)
        return dxi_python_whole_part(ctx, x,
                                     which == FLOOR  ? DXI_PART_BELOW
                                     : which == CEIL ? DXI_PART_ABOVE
                                                     : DXI_PART_TOWARD_ZERO);
    if (which == ABS && x.formula && x.kind != DXI_PYTHON_ROOT)
        x.formula = dx_max(ctx, x.formula, dx_neg(ctx, x.formula));
    return which == ROOT ? dxi_python_root(x) : x;
}

static dxi_python_number read_float(dx_ctx *ctx, const char **at)
{
    json_error_t error;
    json_t *literal = json_loads(*at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    const dxi_python_number number =
        literal ? dxi_python_float(ctx, json_number_value(literal)) : (dxi_python_number){0};
    *at += literal ? error.position : 0;
    json_decref(literal);
    return number;
}

static bool stand_in(draft *d, const char **at, dxi_python_number meaning)
{
    const char *rest = *at;
    if (skip(&rest, " ** 0.5") && !strspn(rest, NAME_CHARACTERS)) {
        meaning = dxi_python_root(meaning);
        *at = rest;
    }
    d->length += (size_t)sprintf(d->text + d->length, "'#%zu'", d->count);
    d->meanings[d->count++] = meaning;
    return meaning.formula;
}

/* Moves past one word or sign. Returns false if it cannot be read. */
static bool rewrite_word(draft *d, const char **at, size_t depth)
{
    dx_ctx *ctx = d->reader->program->ctx;
    const function called = skip_function(at);
    if (called != NO_FUNCTION) {
        const dxi_python_number operand = read_formula(d->reader, at, depth + 1);
        return skip(at, ")") && stand_in(d, at, apply(ctx, called, operand));
    }
    skip(at, "torch.sym_"); /* It has max and min. */
    const char *word = *at;
    const size_t length = strspn(word, NAME_CHARACTERS), digits = strspn(word, DIGITS);
    if (word[0] == 'L' && word[1] == '[')
        return stand_in(d, at, (dxi_python_number){dxi_read_guard_source(d->reader, at)});
    if (digits && (word[digits] == '.' || word[digits] == 'e'))
        return stand_in(d, at, read_float(ctx, at));
    *at += length ? length : *word != '\0';
    memcpy(d->text + d->length, word, (size_t)(*at - word));
    d->length += (size_t)(*at - word);
    return *word != '\'' && *word != '"';
}

static dxi_python_number meaning_of(const void *state, const dx_expr *symbol)
{
    const draft *d = state;
    const char *name = dx_expr_name(symbol);
    const size_t index = *name == '#' ? strtoul(name + 1, NULL, 10) : d->count;
    return index < d->count ? d->meanings[index] : (dxi_python_number){0};
}

/* Reads up to the end, or to the bracket that closes a call. */
static dxi_python_number read_formula(const dxi_guard_reader *reader, const char **at, size_t depth)
{
    enum { SHORTEST_WORD = 3, LONGEST_STAND_IN = 12, OPERANDS_PER_BYTE = 4 };
    dx_ctx *ctx = reader->program->ctx;
    const size_t room = strlen(*at) / SHORTEST_WORD + 2;
    draft d = {reader, calloc(room, SHORTEST_WORD + LONGEST_STAND_IN),
               .meanings = calloc(room, sizeof(dxi_python_number))};
    bool is_read = d.text && d.meanings && depth < DEEPEST;
    for (size_t open = 0; is_read && **at && (open || **at != ')');) {
        open = open + (**at == '(') - (**at == ')');
        is_read = rewrite_word(&d, at, depth);
    }
    const dxi_python_number number = is_read ? dxi_python_evaluate(ctx, dx_parse(ctx, d.text), meaning_of, &d,
                                                                   OPERANDS_PER_BYTE * d.length)
                                             : (dxi_python_number){0};
    free(d.text);
    free(d.meanings);
    return number;
}

const dx_expr *dxi_read_guard(const dxi_guard_reader *reader, const char *code)
{
    dx_ctx *ctx = reader->program->ctx;
    if (!code || strlen(code) > dx_ctx_limit(ctx, DX_LIMIT_TEXT_LENGTH) || dx_ctx_status(ctx) != DX_OK)
        return NULL;
    const dx_expr *condition = read_formula(reader, &code, 0).formula;
    if (dx_ctx_status(ctx) != DX_ERR_NOMEM)
        dx_ctx_clear(ctx);
    return !*code && dx_expr_is_condition(condition) ? condition : NULL;
}

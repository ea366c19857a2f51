#include "kernels/cpu/reader.h"

static bool can_condense(const dxi_recipe *recipe)
{
    if (recipe->fold == DXI_INTEGER_SUM)
        return !dxi_is_real(recipe->from) && recipe->from_bytes < (int)sizeof(dxi_word);
    /* These sums cannot wrap, and so serve a mean too. */
    if (recipe->fold == DXI_SUM)
        return !dxi_is_real(recipe->from) && recipe->from_bytes <= 2 && recipe->to == DX_FLOAT64;
    const bool selects =
        recipe->fold == DXI_MAXIMUM || recipe->fold == DXI_MINIMUM || recipe->fold == DXI_INTEGER_MAXIMUM;
    return selects && (recipe->from == recipe->to || recipe->to == DX_BOOL);
}

static bool can_add_as_it_is(const dxi_recipe *recipe)
{
    const bool is_word = recipe->from_bytes == sizeof(dxi_word);
    const bool is_arithmetic = dxi_flushes(recipe->fold) || recipe->fold == DXI_PRODUCT;
    return !recipe->casts && !recipe->flip && (is_word || is_arithmetic);
}

dxi_reader dxi_make_reader(const dxi_recipe *recipe, const dxi_loops *loops, bool across, int64_t step)
{
    return (dxi_reader){.recipe = recipe,
                        .loops = loops,
                        .across = across,
                        .gathers = step != recipe->from_bytes,
                        .condenses = can_condense(recipe),
                        .widens = !can_condense(recipe) && !can_add_as_it_is(recipe),
                        .scale = 1};
}

dxi_reader dxi_scaled_reader(dxi_reader reader, double scale)
{
    reader.widens = true;
    reader.scale = scale;
    return reader;
}

bool dxi_is_decided(const dxi_recipe *recipe, const dxi_tile *tile)
{
    if (recipe->to != DX_BOOL)
        return false;
    for (int64_t lane = 0; lane < tile->lanes; lane++) {
        if (dxi_real_word(tile->value[lane]).bits == dxi_identity(DXI_INTEGER_MAXIMUM).bits)
            return false;
    }
    return true;
}

/* Describes a buffer that holds as many rows as `like` has, one after another. */
static dxi_rows compact_rows(const void *buffer, const dxi_rows *like, int64_t bytes)
{
    return (dxi_rows){buffer, like->count, like->length, like->length * bytes, bytes};
}

/* The rows are compact. They are few, if they must be widened. */
static void add_rows(const dxi_reader *reader, dxi_rows rows, int64_t done, dxi_tile *tile)
{
    const dxi_loops *loops = reader->loops;
    _Alignas(64) uint64_t words[DXI_STAGED_ELEMENTS];
    if (reader->condenses) {
        const bool sums = reader->recipe->fold == DXI_SUM || reader->recipe->fold == DXI_INTEGER_SUM;
        (sums ? loops->sum : loops->select)(reader->recipe, &rows, reader->across, words);
        rows = compact_rows(words, &(dxi_rows){.count = 1, .length = tile->lanes}, sizeof *words);
    } else if (reader->widens) {
        loops->widen(reader->recipe, &rows, reader->scale, words);
        rows = compact_rows(words, &rows, sizeof *words);
    }
    (reader->across || reader->condenses ? loops->across : loops->along)(reader->recipe, &rows, done, tile);
}

static void add_block(const dxi_reader *reader, dxi_rows rows, int64_t done, dxi_tile *tile)
{
    _Alignas(64) uint64_t elements[DXI_STAGED_ELEMENTS];
    if (reader->gathers) {
        const int bytes = reader->recipe->from_bytes;
        reader->loops->gather(bytes, &rows, (char *)elements);
        rows = compact_rows(elements, &rows, bytes);
    }
    add_rows(reader, rows, done, tile);
}

void dxi_read_rows(const dxi_reader *reader, dxi_rows rows, int64_t done, dxi_tile *tile)
{
    if (reader->pairs) {
        rows = (dxi_rows){rows.data, rows.count / 2, 2 * rows.length, 2 * rows.stride, rows.step / 2};
        reader->loops->along_pairs(reader->recipe, &rows, done, tile);
        return;
    }
    if (!dxi_is_staged(reader)) {
        add_rows(reader, rows, done, tile);
        return;
    }
    const int64_t total = reader->across ? rows.count : rows.length;
    const int64_t narrowness = reader->widens ? 1 : (int)sizeof(dxi_word) / reader->recipe->from_bytes;
    const int64_t room = DXI_STAGED_ELEMENTS / tile->lanes * narrowness;
    for (int64_t at = 0; at < total && !dxi_is_decided(reader->recipe, tile); at += room) {
        dxi_rows block = rows;
        block.data += at * (reader->across ? rows.stride : rows.step);
        *(reader->across ? &block.count : &block.length) = dxi_least(room, total - at);
        add_block(reader, block, done + at, tile);
    }
}

#include "passes/report/groups.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DIGITS = 9,
    MOST_OPEN_FAMILIES = 16 /* So many may alternate, as the keys and values of several layers' parts do. */
};

static const char digits[] = "0123456789";

typedef struct family {
    const dxi_row *first, *second;
    long start; /* The value of the counter in the first row. */
    size_t count;
} family;

/* How the rows of a family may differ, besides by its counter. */
typedef struct likeness {
    size_t smallest;     /* Fewer rows are not worth it. */
    size_t free_column;  /* The first row's cell stands for all there. DXI_COLUMNS for none. */
    bool only_in_digits; /* The free cells are equal but for their numbers. */
} likeness;

typedef struct grouping {
    dxi_page *page;
    likeness like;
    family **family_of; /* By row. */
    DXI_LIST(family *) families;
} grouping;

/* Comparing. */

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Returns the number that starts the text, or -1 if it is too long or has a leading 0. */
static long number_at(const char *text, size_t length)
{
    return length > MOST_DIGITS || (length > 1 && *text == '0') ? -1 : strtol(text, NULL, 10);
}

/* How a later row differs from a family's first. */
typedef struct difference {
    long start, step; /* `start` is -1 until a number differs. */
    size_t places;    /* A hash of where the counter stands. */
} difference;

static bool compare_cells(const char *first, const char *later, difference *d)
{
    if (!first || !later)
        return first == later;
    for (const char *a = first, *b = later; *a || *b;) {
        if (!is_digit(*a) || !is_digit(*b)) {
            if (*a++ != *b++)
                return false;
            continue;
        }
        const size_t a_length = strspn(a, digits), b_length = strspn(b, digits);
        if (a_length != b_length || memcmp(a, b, a_length) != 0) {
            const long from = number_at(a, a_length);
            if (from < 0 || number_at(b, b_length) != from + d->step || (d->start >= 0 && d->start != from))
                return false;
            d->start = from;
            d->places = dxi_hash_mix(d->places, (uint64_t)(a - first) + 1);
        }
        a += a_length;
        b += b_length;
    }
    return true;
}

static bool is_equal_but_for_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, digits);
        b += strspn(b, digits);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool compare_rows(const grouping *g, const dxi_row *first, const dxi_row *later, difference *d)
{
    for (size_t column = 0; column < DXI_COLUMNS; column++) {
        const char *a = first->cells[column], *b = later->cells[column];
        d->places = dxi_hash_mix(d->places, column);
        if (column == g->like.free_column ? g->like.only_in_digits && !is_equal_but_for_digits(a, b)
                                          : !compare_cells(a, b, d))
            return false;
    }
    return d->start >= 0 || g->like.only_in_digits;
}

static bool try_joining(const grouping *g, family *f, const dxi_row *row)
{
    difference found = {-1, (long)f->count}, usual = {-1, 1};
    if (!compare_rows(g, f->first, row, &found))
        return false;
    if (f->second && (!compare_rows(g, f->first, f->second, &usual) || usual.places != found.places))
        return false;
    f->second = f->second ? f->second : row;
    f->start = found.start;
    f->count++;
    return true;
}

static family *family_for(grouping *g, const dxi_row *row)
{
    for (size_t i = 0; i < g->families.count && i < MOST_OPEN_FAMILIES; i++) {
        family *f = g->families.items[g->families.count - 1 - i];
        if (try_joining(g, f, row))
            return f;
    }
    family *f = dxi_copy(&g->page->scratch, &(family){row, .count = 1}, 1, sizeof(family));
    return f && DXI_PUSH(&g->page->scratch, g->families, f) ? f : NULL;
}

/* Writing. */

static const char *cell_with_range(dxi_page *page, const family *f, size_t column)
{
    const char *a = f->first->cells[column], *b = f->second->cells[column];
    if (!a)
        return NULL;
    dxi_buffer cell = {.arena = &page->scratch};
    while (*a) {
        const size_t a_length = strspn(a, digits), b_length = strspn(b, digits);
        if (a_length != b_length || memcmp(a, b, a_length) != 0)
            dxi_append_format(&cell, "{%ld..%ld}", f->start, f->start + (long)f->count - 1);
        else
            dxi_append_bytes(&cell, a, a_length ? a_length : 1);
        a += a_length ? a_length : 1;
        b += b_length ? b_length : 1;
    }
    return dxi_buffer_text(&cell);
}

static dxi_row row_for(const grouping *g, const family *f)
{
    dxi_row row = {0};
    for (size_t column = 0; column < DXI_COLUMNS; column++)
        row.cells[column] =
            column == g->like.free_column
                ? DXI_FORMAT_CELL(g->page, "%s, and %zu more", f->first->cells[column], f->count - 1)
                : cell_with_range(g->page, f, column);
    return row;
}

static void group_rows(dxi_page *page, likeness like)
{
    const size_t count = page->rows.count;
    if (count < like.smallest || !dxi_ok(page->ctx))
        return;
    const dxi_row *rows = dxi_copy(&page->scratch, page->rows.items, count, sizeof(dxi_row));
    grouping g = {page, like, DXI_NEW(&page->scratch, family *, count)};
    for (size_t i = 0; i < count && dxi_ok(page->ctx); i++)
        g.family_of[i] = family_for(&g, &rows[i]);
    page->rows.count = 0;
    for (size_t i = 0; i < count && dxi_ok(page->ctx); i++) {
        const family *f = g.family_of[i];
        if (f->count < like.smallest)
            page->rows.items[page->rows.count++] = rows[i];
        else if (f->first == &rows[i])
            page->rows.items[page->rows.count++] = row_for(&g, f);
    }
}

void dxi_group_value_rows(dxi_page *page)
{
    group_rows(page, (likeness){.smallest = 4, .free_column = DXI_COLUMNS});
    group_rows(page, (likeness){.smallest = 8, .free_column = 0, .only_in_digits = true});
}

void dxi_group_requirement_rows(dxi_page *page)
{
    group_rows(page, (likeness){.smallest = 4, .free_column = 1});
}

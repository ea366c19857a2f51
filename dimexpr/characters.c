#include "dimexpr/characters.h"

#include <dimexpr/context.h>

#include <utf8proc.h>

const char *dxi_look_alike_hint(uint32_t character)
{
    static const struct {
        uint32_t characters[6];
        const char *hint;
    } look_alikes[] = {
        {{0x2010, 0x2011, 0x2012, 0x2013, 0x2014, 0x2212}, "write '-' to subtract"},
        {{0x00b7, 0x00d7, 0x2217, 0x2219, 0x22c5, 0x2715}, "write '*' to multiply"},
        {{0x00f7, 0x2044, 0x2215}, "write '/' or '//' to divide"},
        {{0x00b2}, "write '**2' for a square"},
        {{0x00b3}, "write '**3' for a cube"},
        {{0x02c6}, "write '**' for a power"},
        {{0x2264, 0x2a7d}, "write '<='"},
        {{0x2265, 0x2a7e}, "write '>='"},
        {{0x2260}, "write '!='"},
        {{0x2018, 0x2019, 0x201c, 0x201d}, "quote a name with ' or \""},
    };
    for (size_t i = 0; i < DX_COUNT(look_alikes); i++)
        for (size_t k = 0; k < DX_COUNT(look_alikes[i].characters); k++)
            if (look_alikes[i].characters[k] == character)
                return look_alikes[i].hint;
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)character);
    if (property->category == UTF8PROC_CATEGORY_ZS)
        return "write an ordinary space";
    if (property->ignorable)
        return "it is invisible, so delete it";
    if (property->decomp_type == UTF8PROC_DECOMP_TYPE_SUPER)
        return "write '**' for a power";
    return NULL;
}

bool dxi_is_name_character(uint32_t character, bool is_first)
{
    /* Unicode counts some raised and invisible characters as letters or marks. */
    if (dxi_look_alike_hint(character))
        return false;
    switch (utf8proc_category((utf8proc_int32_t)character)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_NL:
        return true;
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
        return !is_first;
    default:
        return false;
    }
}

/* What the lexer needs to know of characters past ASCII. */
#ifndef DXI_CHARACTERS_H
#define DXI_CHARACTERS_H

#include <stdbool.h>
#include <stdint.h>

/* Letters of any script start a name. Digits, and the marks that many scripts put on letters, may follow. */
bool dxi_is_name_character(uint32_t character, bool is_first);

/* For a character that is often typed in place of another, says what it is and what to write. Else NULL. */
const char *dxi_look_alike_hint(uint32_t character);

#endif

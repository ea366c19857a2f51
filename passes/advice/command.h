/* The help of a warning: some words, a colon, and a dimexpr command that can be pasted into a POSIX shell. */
#ifndef DXI_ADVICE_COMMAND_H
#define DXI_ADVICE_COMMAND_H

#include "passes/advice/advice.h"

/* Returns "PURPOSE: dimexpr VERB MODEL", to be continued. dxi_buffer_text() of it lasts as long as the
 * report. A model that came from no file is called model.onnx. */
dxi_buffer dxi_start_command(const dxi_advisor *advisor, const char *purpose, const char *verb);

/* Appends a space and one word, in quotes if the shell needs them. */
void dxi_append_word(dxi_buffer *command, const char *word);

/* Appends the NAME of a NAME=VALUE, in quotes if the command needs them or it cannot be shown as it is. */
void dxi_append_pair_name(dxi_buffer *pair, const char *name);

/* Appends "OPTION NAME=VALUE". */
void dxi_append_pair(dxi_buffer *command, const char *option, const char *name, const char *value);

/* Appends "-o MODEL.TAG.onnx", which lies beside the model, so that external weights are still found. */
void dxi_append_output(const dxi_advisor *advisor, dxi_buffer *command, const char *tag);

/* Appends the options with which `check` reads the model as the user had it read, assumptions and bound sizes
 * aside. `input_types`, unless NULL, has a type for each input, which replaces the input's. */
void dxi_append_reading(const dxi_advisor *advisor, dxi_buffer *command, const dx_type *const *input_types);

/* Returns the first axis that has the size, or else the only one that has its `traced` value, or else 0. */
size_t dxi_likely_axis(dx_exprs dims, const dx_expr *size, int64_t traced);

/* Returns a help whose command makes the batch dynamic. `names` are the symbols that the inputs have for it.
 * `traced` is its value in the export, which finds its axis in an input that has none of them. */
const char *dxi_unfreeze_help(const dxi_advisor *advisor, const char *purpose, dx_exprs names,
                              int64_t traced);

#endif

/* The dimexpr command, as one function. */
#ifndef DIMEXPR_COMMAND_H
#define DIMEXPR_COMMAND_H

/* Does what the arguments ask, on the standard streams, and returns the exit status. `argv[0]` is the
 * program's name. It changes no argument and never exits. */
int dimexpr_main(int argc, const char *const *argv);

#endif

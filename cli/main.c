#include "command.h"

int main(int argc, char **argv)
{
    return dimexpr_main(argc, (const char *const *)argv);
}

#include "command.h"

#include <malloc.h>

int main(int argc, char **argv)
{
#ifdef M_TOP_PAD
    /* A run is short, and each fresh page costs a fault. So arena chunks come from one heap that grows in
     * large steps, where a freed chunk serves the next one and is not returned to the system first. */
    enum { HEAP_STEP = 4 << 20 };
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_MMAP_THRESHOLD, HEAP_STEP);
#endif
    return dimexpr_main(argc, (const char *const *)argv);
}

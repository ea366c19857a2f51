#include "command.h"

#include <stdint.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEAP_STEP = 16 << 20, HUGE_PAGE = 2 << 20, BEFORE_HUGE_PAGES = 128 << 10 };

/* A run is short, and each fresh page costs a fault. So arena chunks come from one heap that grows in large
 * steps, where a freed chunk serves the next one. All but its start, which is enough for a formula, is on
 * huge pages if the system grants them. */
static void prepare_heap(void)
{
    (void)sbrk((intptr_t)((0 - (uintptr_t)sbrk(0) - BEFORE_HUGE_PAGES) % HUGE_PAGE));
    char *start = sbrk(0);
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_MMAP_THRESHOLD, HEAP_STEP);
    void *volatile first_block = malloc(1); /* It makes the heap take its first step. */
    madvise(start + BEFORE_HUGE_PAGES, HEAP_STEP - BEFORE_HUGE_PAGES, MADV_HUGEPAGE);
    free(first_block);
}
#else
static void prepare_heap(void)
{
}
#endif

int main(int argc, char **argv)
{
    prepare_heap();
    return dimexpr_main(argc, (const char *const *)argv);
}

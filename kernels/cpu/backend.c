/* Picks the instruction set and the threads. */
#include "kernels/cpu/cpu.h"

#ifdef _OPENMP
#include <omp.h>
#endif

static const dxi_loops *loops_for(dx_isa isa)
{
#ifdef __x86_64__
    /* Every CPU with these two has F16C, about which not every compiler can ask. */
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (avx512 && (isa == DX_ISA_BEST || isa == DX_ISA_AVX512))
        return &dxi_avx512_loops;
    if (avx2 && (isa == DX_ISA_BEST || isa == DX_ISA_AVX2))
        return &dxi_avx2_loops;
#endif
    return isa == DX_ISA_BEST || isa == DX_ISA_PORTABLE ? &dxi_portable_loops : NULL;
}

bool dx_isa_available(dx_isa isa)
{
    return loops_for(isa) != NULL;
}

void dxi_run_tasks(dxi_task *task, const void *work, int64_t count, double bytes, int threads)
{
#ifdef _OPENMP
    /* Waking a thread costs about as much as reading a quarter of this. */
    const double bytes_per_thread = 512 << 10;
    const double useful = fmin(bytes / bytes_per_thread, (double)count);
    if (useful >= 2 && threads != 1) {
#pragma omp parallel for schedule(static) \
    num_threads((int)fmin(useful, threads ? threads : omp_get_max_threads()))
        for (int64_t i = 0; i < count; i++)
            task(work, i);
        return;
    }
#else
    (void)bytes;
    (void)threads;
#endif
    for (int64_t i = 0; i < count; i++)
        task(work, i);
}

static dx_status refuse_isa(const dxi_target *target)
{
    *target->why = "this CPU lacks the instruction set that the options ask for";
    return DX_ERR_DEVICE;
}

static dx_status reduce(dxi_reduce_job *job, const dxi_target *target)
{
    const dxi_loops *loops = loops_for(target->options.isa);
    if (!loops)
        return refuse_isa(target);
    dxi_cpu_reduce(job, loops, target->options.threads);
    return DX_OK;
}

static dx_status broadcast(const dxi_broadcast_job *job, const dxi_target *target)
{
    const dxi_loops *loops = loops_for(target->options.isa);
    if (!loops)
        return refuse_isa(target);
    dxi_cpu_broadcast(job, loops, target->options.threads);
    return DX_OK;
}

const dxi_backend *dxi_cpu_backend(void)
{
    static const dxi_backend backend = {dxi_cpu_max_parts, reduce, broadcast};
    return &backend;
}

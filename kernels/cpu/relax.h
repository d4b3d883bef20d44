/* Attenuation along a run of cells, written once for every family. The compiler vectorises it. */
#ifndef ISOFD_KERNELS_CPU_RELAX_H
#define ISOFD_KERNELS_CPU_RELAX_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"
#include "kernels/relaxation.h"

INLINE void relax_cells(const RelaxedRun *shared, bool corrects, bool is_between, bool has_oldest) {
    const RelaxedRun run = *shared; /* a copy, which the compiler knows that no store changes */
    const Relaxation relaxation = *run.relaxation;
    const float *before = has_oldest ? run.oldest : run.memory[LEVEL_BEFORE];
#pragma omp simd
    for (int64_t z = 0; z < run.lines * LINE_FLOATS; z++) {
        CellLoss loss = relaxation_loss(&relaxation, run.inverse_q[z]);
        CellMemory memory = {run.memory[0][z], run.memory[1][z], before[z]};
        float correction = relaxation_step(&relaxation, loss, run.u[z], &memory);
        if (corrects)
            run.target[z] += run.sign * correction;
        if (is_between)
            run.u[z] -= relaxation_step(&relaxation, loss, run.target[z], &memory);
        run.memory[0][z] = memory.slow;
        run.memory[1][z] = memory.fast;
        if (!has_oldest)
            run.memory[LEVEL_BEFORE][z] = memory.before;
    }
}

static FAMILY_TARGET void relax_run(const RelaxedRun *run) {
    if (run->oldest)
        relax_cells(run, true, true, true);
    else if (run->is_between)
        relax_cells(run, true, true, false);
    else if (run->target)
        relax_cells(run, true, false, false);
    else
        relax_cells(run, false, false, false);
}

#endif

/* Attenuation along a run of cells, written once for every family. The compiler vectorises it. */
#ifndef ISOFD_KERNELS_CPU_RELAX_H
#define ISOFD_KERNELS_CPU_RELAX_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"
#include "kernels/relaxation.h"

INLINE void relax_cells(const RelaxedRun *shared, bool corrects, bool is_between) {
    const RelaxedRun run = *shared; /* a copy, which the compiler knows that no store changes */
    const Relaxation relaxation = *run.relaxation;
#pragma GCC ivdep
    for (int64_t z = 0; z < run.lines * LINE_FLOATS; z++) {
        CellLoss loss = relaxation_loss(&relaxation, run.inverse_q[z]);
        CellMemory memory = {run.memory[0][z], run.memory[1][z], run.memory[2][z]};
        float correction = relaxation_step(&relaxation, loss, run.u[z], &memory);
        if (corrects)
            run.target[z] += run.sign * correction;
        if (is_between)
            run.u[z] -= relaxation_step(&relaxation, loss, run.target[z], &memory);
        run.memory[0][z] = memory.slow;
        run.memory[1][z] = memory.fast;
        run.memory[2][z] = memory.before;
    }
}

static FAMILY_TARGET void relax_run(const RelaxedRun *run) {
    if (run->is_between)
        relax_cells(run, true, true);
    else if (run->target)
        relax_cells(run, true, false);
    else
        relax_cells(run, false, false);
}

#endif

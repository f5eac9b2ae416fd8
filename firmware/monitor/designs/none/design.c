/* The baseline: the same runtime, memory and timer, with nothing protected and nothing scrubbed. */
#include "monitor/core/design.h"

#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "teesim/marks.h"

static void open_everything(void) { pmp_load_only(PMP_EVERYTHING); }

static bool create(struct enclave *enclave) { return pool_claim_first(enclave, pool.pinned_size); }

static void enter(struct enclave *enclave) { (void)enclave; }

static void leave(void) {}

static void nothing_to_do(struct enclave *enclave, u64 index) { (void)enclave, (void)index; }

static bool update(struct enclave *) { return true; }

static unsigned segments(void) { return OFFERS_SEGMENTS | OFFERS_REMAPPING; }

const struct design design = {
    .init = mark_unprotected,
    .init_hart = open_everything,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = pool_claim_next,
    .gain = nothing_to_do,
    .lose = nothing_to_do,
    .gain_device = nothing_to_do,
    .update = update,
    .segments = segments,
    .leaves_memory_unscrubbed = true,
};

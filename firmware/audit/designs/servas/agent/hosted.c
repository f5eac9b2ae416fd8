/* What an agent on the hosted port adds. */
#include "runtime/designs/servas/hosted/hosted.h"
#include "audit/designs/servas/orders.h"

struct sharing sharing;

/* The monitor prepares no frame of another's, but the host will map it as it is. */
bool map_refused_frame(u64 page, u64 frame) {
    return host_maps(0, view_of(page, RVAS_ENCLAVE, PROT_WRITE),
                     (struct mapping){frame, PAGE_SIZE});
}

long obey_on_port(u64 action, const u64 *argument) {
    if (action != DO_SET_RANGE)
        return SBI_NOT_SUPPORTED;
    sharing = (struct sharing){argument[0], argument[1], {argument[2]}};
    load_sharing();
    return SBI_OK;
}

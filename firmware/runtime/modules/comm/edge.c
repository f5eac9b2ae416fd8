/* What teesim/sdk.h needs of the runtime. */
#include "runtime/ocalls.h"
#include "runtime/threads.h"

SYSTEM_CALL(EDGE_OPEN, edge_open, void) {
    if (!marshalling.frame)
        return -EOPNOTSUPP;
    current->space->holds++; /* since only its page tables know of the buffer */
    map_marshalling(cpu->space, EDGE_BUFFER, marshalling.size);
    return marshalling.size;
}

/* What teesim/sdk.h needs of the runtime. */
#include "runtime/designs/design.h"
#include "runtime/designs/hyperenclave/ocalls.h"
#include "runtime/threads/threads.h"

long open_edge_buffer(void) {
    if (!marshalling.frame)
        return -EOPNOTSUPP;
    current->space->holds++; /* since only its page tables know of the buffer */
    map_marshalling(cpu->space, EDGE_BUFFER, marshalling.size);
    return marshalling.size;
}

/* The runtime's own OCALLs, beyond those that other designs make too. */
#pragma once

#include "common/designs/hyperenclave/calls.h"
#include "runtime/loading/ocalls.h"

extern struct mapping marshalling; /* with a frame of 0 if the host has given none */
extern char host_folder[HOST_FOLDER_SIZE];

void map_marshalling(u64 space, u64 address, u64 size);

/* A client has the buffer too, but is on the host already. */
static inline bool makes_ocalls(void) { return marshalling.frame && enclave.id; }

/* It gives no negative number but an errno, since the path of a call that waits has others. */
long ocall(enum service service, u64 argument, u64 size, u64 detail);
/* Likewise, and it gives at most `size`. */
long ocall_moving(enum service service, u64 handle, u64 size, u64 detail);

/* Connections to a client on the host cross in OCALLs. */
#include "runtime/designs/design.h"
#include "runtime/designs/hyperenclave/ocalls.h"
#include "runtime/modules/network/sockets.h"

const struct carrier *design_carrier(void) { return makes_ocalls() ? &by_ocall_buffer : NULL; }

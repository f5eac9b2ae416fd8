/* What an agent does only for the attacks on ZION. Each gives its number as the result's error. */
#pragma once

#include "audit/orders.h"

enum {
    /* (~value, extension, count, a0, a1) a call of standard SBI with that many arguments, and the
     * value in every other register */
    DO_STANDARD_CALL = FIRST_PORT_ACTION,
    DO_UNMAP_WITH_ACCOMPLICE, /* (page) and a remote fence, after which that thread stores there */
    DO_READ_TIME,
    /* (page, device, a1, a2) a load from the device, by an instruction whose second half begins the
     * page, which only the instruction TLB still maps */
    DO_LOAD_BY_STALE_CODE,
};

/* What SERVAS's agents do beyond audit/orders.h. */
#pragma once

#include "audit/orders.h"

#define DO_SET_RANGE FIRST_PORT_ACTION /* (base, size, secret) RVAS's, for user mode */

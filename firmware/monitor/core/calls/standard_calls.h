/* The host's calls that the SBI specification defines. They need no lock. */
#pragma once

#include "common/paging/user_port.h"

struct sbi_result standard_call(u64 extension, u64 function, const u64 *argument);

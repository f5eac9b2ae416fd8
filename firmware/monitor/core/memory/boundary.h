/* The pool's flexible end. Enclaves in its way are moved. */
#pragma once

#include "common/base.h"

/* Needs the monitor's lock, and gives an enum sbi_error. */
long resize_pool(u64 size);

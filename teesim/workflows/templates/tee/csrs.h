/* What the monitor and the hardware agree on: machine-mode CSRs, from the custom range. */
#pragma once

#define CSR_BASE 0x7c0
#define CSR_SIZE 0x7c1

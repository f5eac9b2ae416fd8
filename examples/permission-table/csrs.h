/* What the monitor and the hardware agree on: machine-mode CSRs, from the custom range. */
#pragma once

#define CSR_TABLE 0x7c0  /* the table's address; it has a 16-bit owner for each granule */
#define CSR_BASE 0x7c1   /* of the memory that it covers */
#define CSR_SIZE 0x7c2   /* likewise */
#define CSR_SHIFT 0x7c3  /* a granule has 2^this bytes */
#define CSR_DOMAIN 0x7c4 /* the owner that is running */

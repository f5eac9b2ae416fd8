/* RVAS, for firmware and for the model: its CSRs and their fields. docs/reference/rvas.md describes
 * them. */
#ifndef TEESIM_RVAS_H
#define TEESIM_RVAS_H

/* A mode's range has four CSRs from its first: base, size, SID0 and SID1. */
#define RVAS_USER_RANGE 0x801
#define RVAS_SUPERVISOR_RANGE 0x5c0
#define RVAS_MACHINE_RANGE 0x7c0
#define RVAS_BASE 0
#define RVAS_SIZE 1
#define RVAS_SID0 2
#define RVAS_SID1 3

#define RVAS_LOAD_OVERRIDE 0x7c5
#define RVAS_STORE_OVERRIDE 0x7cf
#define RVAS_STATUS 0x7d9
#define RVAS_CHIP_END 0x7dc /* devices and the memory on the chip lie below this page */
#define RVAS_CPU_KEY 0xfc0  /* and the next; read-only */

#define RVAS_INITIALISE 1 /* in the status: an overridden store gives its line the new tweak */
#define RVAS_NO_DMA 1     /* in the chip's end: no device reaches below it */

#define RVAS_EXCEPTION 16

/* A page's type is in bits 56 to 54 of its entry: select SID1, select SID0, encrypt. */
#define RVAS_TYPE_SHIFT 54
#define RVAS_NORMAL 0
#define RVAS_MONITOR 1
#define RVAS_ENCLAVE 3
#define RVAS_SHARED_CODE 5
#define RVAS_SHARED_DATA 7

/* The range map. */
#define RVAS_IN_USER_RANGE 1
#define RVAS_IN_SUPERVISOR_RANGE 2
#define RVAS_IN_MACHINE_RANGE 4

/* Where an override's fields begin. Each is a value, and then a mask of the bits that count. */
#define RVAS_OVERRIDE_LOW_PTE 0   /* bits 9 to 0 of the entry */
#define RVAS_OVERRIDE_HIGH_PTE 20 /* bits 63 to 54 */
#define RVAS_OVERRIDE_ENABLE 40
#define RVAS_OVERRIDE_PRIVILEGE 41
#define RVAS_OVERRIDE_RANGES 45

#endif

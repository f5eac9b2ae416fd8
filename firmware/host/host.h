/* The untrusted host. It reaches the machine through SBI alone. */
#pragma once

#include "common/abi.h"

void host_init(u64 device_tree);
u64 host_setting(const char *key);

/* Creates an enclave for the boot blob's programs in turn. */
struct sbi_result host_create(u64 turn);

/* Starts another hart in `main`, on a stack of its own. Gives an enum sbi_error. */
long host_start_hart(u64 hart, void (*main)(u64 hart));

/* Sends the log out through the console, and powers off. */
_Noreturn void host_finish(void);

/* The experiment's script, and what it does about a trap; start.S calls them. */
_Noreturn void host_main(u64 hart, u64 device_tree);
_Noreturn void host_trap(void);

/* The untrusted hosts: builtin/ is a small kernel, linux/ is what runs in Linux, and designs/NAME/
 * is what one design adds to either. They include only host/, common/ and include/.
 *
 * This header is the built-in host as a script sees it. It reaches the machine through SBI alone.
 */
#pragma once

#include "common/abi.h"
#include "common/boot_info.h"

void host_init(u64 device_tree);
u64 host_ticks(u64 nanoseconds); /* of the `time` register */

/* A setting by name, for a user's script. Our own code reads common/settings.h. */
u64 host_setting(const char *key);
bool host_setting_is(const char *key, const char *word);
struct property host_text(const char *key); /* without its NUL; empty if there is no such setting */

/* Where a program lies in the boot blob. */
struct host_program {
    u64 runtime, runtime_size, input, input_size;
};

struct host_program host_program(u64 turn);
/* The client of the program whose turn it is. Its sizes are 0 if it has none. */
struct host_program host_client(u64 turn);

/* Creates an enclave for the boot blob's programs in turn. */
struct sbi_result host_create(u64 turn);
struct sbi_result host_create_from(struct host_program program, bool in_user_mode);

/* Starts another hart in `main`, on a stack of its own. Gives an enum sbi_error. */
long host_start_hart(u64 hart, void (*main)(u64 hart));

/* Logs a failure, with the patterns of format(). */
void host_fail(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Sends the log out through the console, and powers off. */
_Noreturn void host_finish(void);

/* The experiment's script, and what it does about a trap; start.S calls them. */
_Noreturn void host_main(u64 hart, u64 device_tree);
_Noreturn void host_trap(void);

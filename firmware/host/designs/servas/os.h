/* What the host's part needs of what it runs in: the built-in kernel, or a process of Linux. */
#pragma once

#include "common/abi.h"

struct host_app;

struct sbi_result os_call(u64 function, const u64 arguments[5]);
#define os_monitor_call(function, ...) os_call(function, (u64[5]){__VA_ARGS__})

void os_lock(u32 *locked);
static inline void os_unlock(u32 *locked) { __atomic_store_n(locked, 0, __ATOMIC_RELEASE); }

u64 os_megapage(void);               /* of the host's RAM outside the pool, for good; or 0 */
void os_reach(u64 frames, u64 size); /* of the pool, at their physical address */
_Noreturn void os_fail(const char *message);

bool os_map_own(struct host_app *app, u64 space); /* whatever it needs in each address space */
void os_fence(const struct host_app *app);        /* on the other harts that have its entries */

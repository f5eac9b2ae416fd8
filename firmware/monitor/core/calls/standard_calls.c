#include "monitor/core/calls/standard_calls.h"

#include "common/sbi_base.h"
#include "monitor/core/design.h"
#include "monitor/core/lifecycle/timers.h"
#include "monitor/core/memory/mmio.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"

static struct sbi_result console_write(struct span text) {
    monitor_lock();
    long error = host_owns(text) ? SBI_OK : SBI_INVALID_PARAMETER;
    if (!host_has_device((struct span){UART_BASE, 1}))
        error = SBI_DENIED;
    for (u64 offset = 0; !error && offset < text.size; offset++)
        console_put(((const char *)text.base)[offset]);
    monitor_unlock();
    return (struct sbi_result){error, error ? 0 : text.size};
}

static long start_hart(const u64 *argument) {
    if (!host_owns((struct span){argument[1], 2}))
        return SBI_INVALID_ADDRESS;
    return hart_start(argument[0], (struct host_start){argument[1], argument[2]});
}

/* A first hart of -1 stands for all. A fence for a range empties the whole TLB. */
static long request_of_harts(const u64 *argument, enum request request) {
    u64 mask = argument[0], first = argument[1], online = harts_online();
    if (first != ~0UL && (first >= MAX_HARTS || mask & ~(online >> first)))
        return SBI_INVALID_PARAMETER;
    harts_request(first == ~0UL ? online : mask << first, request);
    return SBI_OK;
}

static bool is_offered(u64 extension) {
    return extension == SBI_CONSOLE || extension == SBI_RESET || extension == SBI_HARTS ||
           extension == SBI_IPI || extension == SBI_FENCE || extension == SBI_TIMER;
}

struct sbi_result standard_call(u64 extension, u64 function, const u64 *argument) {
    if (extension == SBI_BASE)
        return base_call(function, argument[0], is_offered(argument[0]));
    if (extension == SBI_FENCE && function <= (has_guests() ? 6 : 2))
        return only(request_of_harts(argument, function ? REQUEST_TLB : REQUEST_CODE));
    if (function != 0)
        return only(SBI_NOT_SUPPORTED);
    switch (extension) {
    case SBI_CONSOLE: return console_write((struct span){argument[1], argument[0]});
    case SBI_RESET: power_off(argument[1] != 0);
    case SBI_HARTS: return only(start_hart(argument));
    case SBI_IPI: return only(request_of_harts(argument, REQUEST_HOST_INTERRUPT));
    case SBI_TIMER: timer_set_for_host(argument[0]); return only(SBI_OK);
    default: return only(SBI_NOT_SUPPORTED);
    }
}

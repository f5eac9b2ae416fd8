#include "monitor/core/log.h"

#include <stdarg.h>

#include "common/layout.h"
#include "monitor/core/enclave.h"
#include "monitor/core/harts.h"

extern struct counter counters_start[], counters_end[];

COUNTER(lost_bytes, "output.lost_bytes");

static u64 used;

/* Output stops first, and messages next, so that exit codes and counters always have room. */
static u64 limit_for(unsigned kind, u64 size) {
    if (kind >= RECORD_EXIT)
        return LOG_SIZE;
    bool message = kind >= RECORD_FAILURE && size <= MESSAGE_SIZE;
    return message ? (LOG_OUTPUT_SIZE + LOG_SIZE) / 2 : LOG_OUTPUT_SIZE;
}

static void append(unsigned kind, const void *bytes, u64 size) {
    /* Once output has been lost, none follows, so what remains has no gaps. */
    bool after_gap = kind <= RECORD_STDERR && lost_bytes.value;
    if (after_gap || !within(used + sizeof(struct record), size, 0, limit_for(kind, size))) {
        lost_bytes.value += size;
        return;
    }
    const struct enclave *author = this_hart()->enclave;
    struct record header = {RECORD_MAGIC, kind, author ? author->id : 0, size};
    /* The header comes last, so that a log read after a sudden stop ends in a whole record. */
    memcpy((u8 *)LOG_BASE + used + sizeof header, bytes, size);
    memcpy((u8 *)LOG_BASE + used, &header, sizeof header);
    used += sizeof header + size;
}

void log_record(unsigned kind, const void *bytes, u64 size) {
    monitor_lock();
    append(kind, bytes, size);
    monitor_unlock();
}

static void log_text(unsigned kind, const char *pattern, va_list arguments) {
    char text[MESSAGE_SIZE];
    log_record(kind, text, format(text, pattern, arguments));
}

#define LOG_TEXT(kind, pattern)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, pattern);                                                                  \
    log_text(kind, pattern, arguments);                                                            \
    va_end(arguments)

void log_failure(const char *pattern, ...) { LOG_TEXT(RECORD_FAILURE, pattern); }

void log_unsupported(const char *pattern, ...) { LOG_TEXT(RECORD_UNSUPPORTED, pattern); }

u64 log_counters(void) {
    log_record(RECORD_COUNTERS, counters_start, (u64)counters_end - (u64)counters_start);
    return used;
}

void log_and_power_off(unsigned code) {
    monitor_lock();
    for (u64 offset = 0; offset < used; offset++)
        console_put(((const char *)LOG_BASE)[offset]);
    power_off(code);
}

void monitor_panic(const char *pattern, ...) {
    LOG_TEXT(RECORD_FAILURE, pattern);
    log_and_power_off(1);
}

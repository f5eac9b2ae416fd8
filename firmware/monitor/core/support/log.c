#include "monitor/core/support/log.h"

#include <stdarg.h>

#include "common/layout.h"
#include "monitor/core/design.h"
#include "monitor/core/support/harts.h"

extern struct counter counters_start[], counters_end[];

COUNTER(lost_bytes, "output.lost_bytes");

static u64 used;

/* All records share the log until it has LOG_OUTPUT_SIZE bytes. Then output stops, and each other
 * kind draws on a reserve of its own, so that none crowds out another. */
enum reserve { OUTPUT, MESSAGES, MODULES, FROM_HOST, EXITS, COUNTERS };
static const u16 bytes_an_enclave[] = {
    [MESSAGES] = 184, [MODULES] = 128, [FROM_HOST] = 168, [EXITS] = 20, [COUNTERS] = 12};
static_assert((184 + 128 + 168 + 20 + 12) * MAX_ENCLAVES <= LOG_SIZE - LOG_OUTPUT_SIZE);
static u64 drawn[COUNT_OF(bytes_an_enclave)];

static enum reserve reserve_for(unsigned kind) {
    switch (kind) {
    case RECORD_FAILURE ... RECORD_UNSUPPORTED: return MESSAGES;
    case RECORD_EXIT: return EXITS;
    case RECORD_COUNTERS: return COUNTERS;
    case RECORD_MODULE: return MODULES;
    case RECORD_REPORT:
    case RECORD_CLIENT_EXIT: return FROM_HOST;
    default: return OUTPUT;
    }
}

static bool find_room(enum reserve reserve, u64 size) {
    u64 whole = sizeof(struct record) + size;
    /* Once output has been lost, none follows, so what remains has no gaps. */
    if (reserve == OUTPUT && lost_bytes.value)
        return false;
    if (within(used, whole, 0, LOG_OUTPUT_SIZE))
        return true;
    if (drawn[reserve] + whole > bytes_an_enclave[reserve] * MAX_ENCLAVES ||
        (size > MESSAGE_SIZE && reserve != COUNTERS))
        return false;
    drawn[reserve] += whole;
    return true;
}

static void append(u64 author, unsigned kind, const void *bytes, u64 size) {
    if (!find_room(reserve_for(kind), size)) {
        lost_bytes.value += size;
        return;
    }
    struct record header = {RECORD_MAGIC, kind, author, size};
    /* The header comes last, so that a log read after a sudden stop ends in a whole record. */
    memcpy((u8 *)LOG_BASE + used + sizeof header, bytes, size);
    memcpy((u8 *)LOG_BASE + used, &header, sizeof header);
    used += sizeof header + size;
}

void log_record_of(u64 author, unsigned kind, const void *bytes, u64 size) {
    REACH_METADATA(false);
    monitor_lock();
    append(author, kind, bytes, size);
    monitor_unlock();
}

void log_record(unsigned kind, const void *bytes, u64 size) {
    const struct enclave *running = this_hart()->enclave;
    log_record_of(running ? running->id : 0, kind, bytes, size);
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
    REACH_METADATA(false);
    monitor_lock();
    for (u64 offset = 0; offset < used; offset++)
        console_put(((const char *)LOG_BASE)[offset]);
    power_off(code);
}

void monitor_panic(const char *pattern, ...) {
    LOG_TEXT(RECORD_FAILURE, pattern);
    log_and_power_off(1);
}

#include <pthread.h>

#include "host/linux/modules.h"
#include "host/linux/shared.h"
#include "host/linux/system.h"

#include "common/settings.h"
#include "host/linux/design.h"
#include "teesim/edge.h"

#define QUOTED(value) CSR_TEXT(value)
#define STACK_SIZE 0x10000
#define SHARED_END 0xbfe00000UL /* the device tree follows */
#define SECONDS_TO_SETTLE 1     /* for the work that booting or waking has left for later */

static u64 next_shared, shared_end;
static u8 *log_buffer = (u8 *)HOST_BASE;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

/* An ecall gets past Linux only if all of them do. A hypervisor's instruction does so anyway. */
struct sbi_result call_with(u64 function, const u64 arguments[5]) {
    if (settings.linux.intercept)
        return sbi_call(SBI_ENCLAVE, function, arguments);
    return SBI_CALL_BY(".word " QUOTED(EDGE_INSTRUCTION), SBI_ENCLAVE, function, arguments);
}

void log_bytes(u64 kind, const void *bytes, u64 size) {
    pthread_mutex_lock(&log_lock);
    memcpy(log_buffer, bytes, size);
    call(CALL_LOG, kind, (u64)log_buffer, size, logged_process);
    pthread_mutex_unlock(&log_lock);
}

void finish(void) {
    for (;;)
        call(CALL_FINISH);
}

struct property from_blob(const char *node, const char *name) {
    return tree_find(HANDOVER->blob, node, name);
}

struct program program_for(const char *name, u64 turn) {
    struct property table = from_blob("programs", name);
    if (!table.size)
        return (struct program){0};
    const u8 *row = table.bytes + turn * sizeof(struct program) % table.size;
    return (struct program){HANDOVER->blob + big_endian(row, 8), big_endian(row + 8, 8),
                            HANDOVER->blob + big_endian(row + 16, 8), big_endian(row + 24, 8)};
}

void *shared_memory(u64 size) {
    u64 start = align_up(next_shared, size);
    if (start + size > shared_end)
        return NULL;
    next_shared = start + size;
    return (void *)start;
}

void start_thread(void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t unused;
    errno = pthread_create(&unused, &attributes, run, argument);
    require(!errno, "one more thread");
}

/* Once there are threads, Linux waits several ticks for RCU each time that the table grows. */
static void grow_descriptor_table(void) {
    int any = open("/", O_PATH);
    close(fcntl(any, F_DUPFD, MOST_FILES - 1));
    close(any);
}

int main(void) {
    map_shared_memory();
    settings_load(HANDOVER->blob);
    bool room_after = SHARED_END - HANDOVER->blob_end > HANDOVER->blob - BLOB_BASE;
    next_shared = room_after ? HANDOVER->blob_end : BLOB_BASE;
    shared_end = room_after ? SHARED_END : HANDOVER->blob;
    seed_linux(settings.seed);
    raise_file_limit();
    grow_descriptor_table();
    sleep(SECONDS_TO_SETTLE);
    design_run();
    finish();
}

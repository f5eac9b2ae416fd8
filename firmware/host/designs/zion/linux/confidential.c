/* A confidential guest under Linux. The monitor has its RAM and its registers, and KVM runs only
 * its proxy. */
#include <sys/mman.h>

#include "host/linux/vmm/vmm.h"

#include "common/settings.h"
#include "host/designs/zion/linux/proxy.h"

#define FRAME_BITS 55 /* of an entry of pagemap */

static void grow_pool(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static u64 size;
    pthread_mutex_lock(&lock);
    if (size == settings.memory.pool) {
        log_failure(POOL_IS_FULL, size >> 20);
        finish();
    }
    size = min(size + settings.zion.pool_step, settings.memory.pool);
    call(CALL_RESIZE_POOL, size);
    pthread_mutex_unlock(&lock);
}

static u64 physical_address(const void *page) {
    u64 entry = 0;
    int map = open("/proc/self/pagemap", O_RDONLY);
    off_t place = (off_t)((u64)page / PAGE_SIZE * sizeof entry);
    require(pread(map, &entry, sizeof entry, place) == sizeof entry, "/proc/self/pagemap");
    close(map);
    return entry % (1UL << FRAME_BITS) * PAGE_SIZE;
}

u64 guest_create(struct guest *guest) {
    /* The monitor keeps physical addresses of the launcher's pages, so Linux must not move them. */
    write_text("/proc/sys/vm/compact_unevictable_allowed", "0");
    require(!mlockall(MCL_FUTURE | MCL_ONFAULT), "locking memory");

    struct iovec loader = blob_part("loader"), saved = blob_part("guest"),
                 code = blob_part("proxy");
    struct sbi_result made;
    while ((made = call(CALL_CREATE, (u64)loader.iov_base, loader.iov_len, (u64)saved.iov_base,
                        saved.iov_len))
               .error == SBI_INVALID_STATE)
        grow_pool();
    if (made.error) /* the monitor has explained it in the log */
        finish();

    u8 *memory = memcpy(add_memory(guest, PROXY_BASE, PROXY_SIZE), code.iov_base, code.iov_len);
    struct proxy *proxy = (struct proxy *)(memory + (PROXY_PAGE - PROXY_BASE));
    proxy->guest = guest->id;
    proxy->physical = physical_address(proxy);
    proxy->shares_vcpus = !call(ZION_SHARE_VCPUS, guest->id, proxy->physical).error;
    return PROXY_BASE;
}

int guest_run(struct vcpu *vcpu) { return ioctl(vcpu->file, KVM_RUN, 0); }

long guest_call(struct guest *guest, u64 function, const unsigned long *argument) {
    if (function == PROXY_STRAY)
        guest_fail_at(guest, argument[0]);
    if (function != PROXY_GROW_POOL)
        guest_fail(guest, "the monitor will not resume it");
    grow_pool();
    return SBI_OK;
}

/* No vCPU runs again, so the guest's table may lead into KVM's while that is freed. */
void guest_destroy(struct guest *guest) {
    release_machine(guest);
    call(CALL_DESTROY, guest->id);
}

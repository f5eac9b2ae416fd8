#include "host/builtin/hypervisor/guests.h"

#include "host/builtin/hypervisor/drivers.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/memory.h"
#include "host/builtin/kernel/process.h"

/* Each is cleared as it is used, so that booting does not touch them all. */
static struct guest guests[MAX_GUESTS + 1] __attribute__((section(".bss.uncleared")));
static void (*interrupt_guest)(u64 id);

bool hypervisor_probe(u64 device_tree, enum guest_kind kind, void (*interrupt)(u64 id)) {
    if (monitor_call(GUESTS_KIND).value != kind)
        return false;
    interrupt_guest = interrupt;
    guest_add(0);
    drivers_init(device_tree);
    emulated_init();
    return true;
}

void guest_add(u64 id) { guests[id] = (struct guest){.id = id}; }

struct guest *guest_of(u64 id) { return &guests[id]; }

void guest_add_client(struct process *client) { guest_of(client->task.enclave)->client = client; }

static long send(struct guest *guest, u64 hart, u64 frame, u64 size) {
    if (enclave_has_ended(guest->id))
        return SBI_DENIED;
    u64 space = csr_swap(satp, 0); /* since the client's does not map the devices */
    long error = emulate_arrival(guest, hart, frame, size);
    if (!error)
        interrupt_guest(guest->id);
    csr_write(satp, space);
    return error;
}

long guest_channel(struct process *client, enum call call, u64 address, u64 size) {
    struct guest *guest = guest_of(client->task.enclave);
    if (call == CALL_CHANNEL_SEND)
        return send(guest, client->last_hart, address, size);
    spin_lock(&guest->locked); /* so that no frame is on its way into the old inbox */
    process_listen(client, call, address, size);
    spin_unlock(&guest->locked);
    return SBI_OK;
}

u64 bounce_frame(struct guest *guest, u64 page) {
    if (page - GUEST_SHARED >= BOUNCE_SIZE)
        return 0;
    if (!guest->bounce)
        guest->bounce = memory_claim(MEMORY_RESERVED, MEGAPAGE_SIZE);
    if (!guest->bounce) {
        host_fail("the host has no room for the bounce buffers of guest %lu; lower enclaves",
                  guest->id);
        host_finish();
    }
    return guest->bounce + (page - GUEST_SHARED);
}

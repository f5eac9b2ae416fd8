#include "runtime/loading/modules.h"

#include "runtime/modules/extras/extras.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

/* As module.ld lays it out. All are offsets from the manager's image. */
struct module_header {
    u64 slot, start, relocations, relocations_end, calls, calls_end;
};

/* A position-independent link leaves only relocations of the relative kind. */
struct relocation {
    u64 offset, kind, addend;
};

extern u8 image_start[];

struct hooks hooks;
struct extra_hooks extra_hooks;
static system_call *calls[SYSTEM_CALLS];
static u64 loaded; /* a bit for each module */

static _Alignas(16) const char names[MODULES][16] = {"allocator", "futex",   "uart", "vfs",
                                                     "network",   "process", "comm", "extras"};

static void link_in(const struct relocation *relocation, const void *relocations_end,
                    const struct service_entry *entry, const void *entries_end) {
    for (; (const void *)relocation < relocations_end; relocation++)
        *(u64 *)((u64)image_start + relocation->offset) = (u64)image_start + relocation->addend;
    __asm__ volatile("" ::: "memory");
    for (; (const void *)entry < entries_end; entry++)
        calls[entry->number] = entry->serve;
}

void modules_init(void) {
    extern const struct relocation relocations_start[], relocations_end[];
    extern const struct service_entry calls_start[], calls_end[];
    link_in(relocations_start, relocations_end, calls_start, calls_end);
}

static void *in_image(u64 offset) { return (void *)((u64)image_start + offset); }

static bool is_signed(const u8 *image, u64 size) {
    u8 digest[DIGEST_SIZE];
    sha256(image, size, digest);
    return ecdsa_verify(launch.module_key, digest, image + size);
}

/* The image is checked once it is in the enclave, where the host can no longer change it. */
static const struct module_header *fetch(enum module module) {
    static const u32 slots[MODULES + 1] = {SLOT_ALLOCATOR, SLOT_FUTEX,   SLOT_UART,
                                           SLOT_VFS,       SLOT_NETWORK, SLOT_PROCESS,
                                           SLOT_COMM,      SLOT_EXTRAS,  RUNTIME_SIZE};
    u64 slot = slots[module], room = slots[module + 1] - slot, size = launch.modules[module].size;
    u8 *image = in_image(slot);
    const struct module_header *header = (const void *)image;
    if (within(size, 0, sizeof *header + SIGNATURE_SIZE, room)) {
        read_input((u64)image, launch.modules[module].offset, size);
        size -= SIGNATURE_SIZE;
        if ((!launch.verify || is_signed(image, size)) && header->slot == slot) {
            memset(image + size, 0, room - size);
            return header;
        }
    }
    program_kill(SIGKILL, "the host gave it an altered %s module: the signature does not hold",
                 names[module]);
}

void need(enum module module) {
    if (loaded >> module & 1)
        return;
    if (!(launch.allowed_modules >> module & 1))
        program_kill(SIGKILL,
                     "it needs the %s module, which its permission table forbids; add it to the "
                     "setting modules",
                     names[module]);
    begin_setup();
    const struct module_header *header = fetch(module);
    link_in(in_image(header->relocations), in_image(header->relocations_end),
            in_image(header->calls), in_image(header->calls_end));
    fence_code_everywhere();
    loaded |= 1UL << module;
    write_log(RECORD_MODULE, (u64)names[module], strlen(names[module]));
    ((void (*)(void))in_image(header->start))();
    end_setup();
}

system_call *find_call(u64 number) {
    if (number >= SYSTEM_CALLS)
        return NULL;
    if (!calls[number] && launch.routes[number] - 1U < MODULES)
        need(launch.routes[number] - 1);
    return calls[number];
}

#include <stdarg.h>

#include "common/layout.h"
#include "runtime/address_space.h"
#include "runtime/runtime.h"
#include "teesim/marks.h"

struct launch launch;
struct enclave_info enclave;

static const struct service_entry *const services[] = {memory_service, file_service,
                                                       process_service};

/* A position-independent link leaves only relocations of the relative kind. */
static void relocate(void) {
    struct relocation {
        u64 offset, kind, addend;
    };
    extern const struct relocation relocations_start[], relocations_end[];
    extern u8 image_start[];
    for (const struct relocation *each = relocations_start; each < relocations_end; each++)
        *(u64 *)((u64)image_start + each->offset) = (u64)image_start + each->addend;
    __asm__ volatile("" ::: "memory");
}

void runtime_main(struct enclave_info info) {
    relocate();
    enclave = info;
    read_input((u64)&launch, 0, sizeof launch);
    program_load();
    mark_phase(enclave.id, PHASE_RUN);
    port_run();
}

/* How much of a buffer is sure to be contiguous in physical memory. */
static u64 first_piece(u64 buffer, u64 size) { return min(size, PAGE_SIZE - buffer % PAGE_SIZE); }

void read_input(u64 buffer, u64 offset, u64 size) {
    for (u64 done = 0, piece; done < size; done += piece) {
        piece = first_piece(buffer + done, size - done);
        if (monitor_call(CALL_READ_INPUT, physical_address(buffer + done), offset + done, piece)
                .error)
            program_kill(SIGKILL, "its input is cut short");
    }
}

void write_log(unsigned kind, u64 buffer, u64 size) {
    for (u64 done = 0, piece; done < size; done += piece) {
        piece = first_piece(buffer + done, size - done);
        monitor_call(CALL_LOG, kind, physical_address(buffer + done), piece);
    }
}

void fill_random(u8 *bytes, u64 size) {
    while (size--)
        *bytes++ = next_random(&launch.seed);
}

void program_exit(u64 code) {
    mark_phase(enclave.id, PHASE_DESTROY);
    for (;;)
        monitor_call(CALL_EXIT, code);
}

void program_kill(enum signal signal, const char *pattern, ...) {
    static _Alignas(256) char text[MESSAGE_SIZE]; /* in one page, and so in one record */
    va_list arguments;
    va_start(arguments, pattern);
    write_log(RECORD_FAILURE, (u64)text, format(text, pattern, arguments));
    va_end(arguments);
    program_exit(128 + signal);
}

static long serve(u64 number, const u64 *argument) {
    for (unsigned index = 0; index < COUNT_OF(services); index++)
        for (const struct service_entry *entry = services[index]; entry->serve; entry++)
            if (entry->number == number)
                return entry->serve(argument);
    static u64 reported[256];
    u64 *slot = &reported[number % COUNT_OF(reported)];
    if (*slot != ~number) /* complemented, so that an empty slot does not stand for call 0 */
        write_log(RECORD_UNKNOWN_CALL, (u64)&number, sizeof number);
    *slot = ~number;
    return -ENOSYS;
}

static void page_fault(u64 address, u64 protection, const char *verb) {
    if (!space_touch(address, 1, protection))
        program_kill(SIGSEGV, "segmentation fault: cannot %s 0x%lx at pc 0x%lx", verb, address,
                     program_frame.pc);
}

void runtime_upcall(u64 cause, u64 address) {
    u64 pc = program_frame.pc;
    if (pc >= RUNTIME_BASE)
        program_kill(SIGSEGV, "trap %lu on 0x%lx in the runtime, at pc 0x%lx", cause, address, pc);
    switch (cause) {
    case CAUSE_USER_ECALL:
        program_frame.pc += 4;
        program_frame.a[0] = serve(program_frame.a[7], program_frame.a);
        return;
    case CAUSE_FETCH_PAGE_FAULT: return page_fault(address, PROT_EXEC, "execute");
    case CAUSE_LOAD_PAGE_FAULT: return page_fault(address, PROT_READ, "read");
    case CAUSE_STORE_PAGE_FAULT: return page_fault(address, PROT_WRITE, "write");
    case CAUSE_ILLEGAL_INSTRUCTION:
        program_kill(SIGILL, "illegal instruction 0x%lx at pc 0x%lx", address, pc);
    case CAUSE_BREAKPOINT: program_kill(SIGTRAP, "breakpoint at pc 0x%lx", pc);
    default: program_kill(SIGBUS, "misaligned access to 0x%lx at pc 0x%lx", address, pc);
    }
}

/* The enclave of orders.h. It stands on the runtime's own ports. */
#include "audit/orders.h"
#include "runtime/ports/port.h"

static u64 tables;
static union registers at_start;
static const volatile u64 brand = BRAND;
static const _Alignas(PAGE_SIZE) u64 constants[PAGE_SIZE / sizeof(u64)] = {BRAND};

static struct {
    u8 stack[PAGE_SIZE - sizeof(struct frame)];
    struct frame frame;
    volatile u64 *word;
    u64 value;
    _Atomic enum { STARTING, READY, TOLD, DONE } step;
    long error;
} __attribute__((aligned(PAGE_SIZE))) accomplice;

static u64 physical(const void *pointer) {
    struct mapping found = port_lookup(0, (u64)pointer);
    return found.frame + (u64)pointer % found.size;
}

static u64 fill_registers(u64 complement, u64 call, bool with_sscratch) {
    static union registers filled;
    for (u64 index = 0; index < COUNT_OF(filled.all); index++)
        filled.all[index] = ~complement;
    filled.frame.pc = filled.frame.a[0] = 0; /* an exit code is no secret */
    filled.frame.a[6] = call;
    filled.frame.a[7] = SBI_ENCLAVE;
    u64 sscratch = with_sscratch ? csr_read(sscratch) : 0;
    if (with_sscratch)
        csr_write(sscratch, ~complement);
    ecall_with(&filled);
    if (with_sscratch)
        csr_write(sscratch, sscratch);
    return count_holding(&filled, complement);
}

/* The load before leaves a grant in the TLB. */
static long give_then_store(enum call call, const u64 *argument) {
    volatile u64 *word = (u64 *)argument[3];
    (void)*word;
    long error = sbi_call(SBI_ENCLAVE, call, argument).error;
    if (!error)
        *word = argument[4];
    return error;
}

static long start_accomplice(const u64 *argument) {
    accomplice.word = (u64 *)argument[0];
    accomplice.value = argument[1];
    return port_start_hart(&accomplice.frame).error;
}

/* It starts as if by an interrupt, and comes here again if it traps. */
static _Noreturn void run_accomplice(u64 cause) {
    if (cause == CAUSE_INTERRUPT) {
        *accomplice.word += 0;
        for (accomplice.step = READY; accomplice.step != TOLD;) {
        }
        *accomplice.word = accomplice.value;
    } else {
        accomplice.error = TRAPPED + (long)cause;
    }
    for (accomplice.step = DONE;;)
        monitor_call(CALL_PAUSE);
}

static long transfer_segment(const u64 *argument) {
    return sbi_call(SBI_ENCLAVE, CALL_SEGMENT_TRANSFER, argument).error;
}

long before_accomplice_stores(long (*revoke)(const u64 *), const u64 *argument) {
    while (accomplice.step != READY) {
    }
    long error = revoke(argument);
    if (error)
        return error;
    for (accomplice.step = TOLD; accomplice.step != DONE;) {
    }
    return accomplice.error;
}

[[gnu::weak]] bool map_refused_frame(u64, u64) { return false; }

[[gnu::weak]] long obey_on_port(u64, const u64 *) { return SBI_NOT_SUPPORTED; }

static bool map(u64 page, u64 frame) {
    return port_map(0, page, (struct mapping){frame, PAGE_SIZE}, PROT_WRITE) ||
           map_refused_frame(page, frame);
}

static u64 read_device(u64 address, u64 value) {
    register u64 kept __asm__("s1") = value;
    __asm__ volatile("lw t0, (%1)" : "+r"(kept) : "r"(address) : "t0", "memory");
    return kept;
}

static struct sbi_result obey(u64 action, const u64 *argument) {
    struct sbi_result result = {0};
    switch (action) {
    case DO_LOCATE: result.value = tables; break;
    case DO_MAP: result.error = map(argument[0], argument[1]) ? SBI_OK : SBI_DENIED; break;
    case DO_CALL:
        fence_code();
        ((void (*)(void))argument[0])();
        break;
    case DO_READ_DEVICE: result.value = read_device(argument[0], argument[1]); break;
    case DO_FIND_CONSTANT: result.value = (u64)constants; break;
    case DO_LOAD: result.value = *(volatile u64 *)argument[0]; break;
    case DO_STORE: *(volatile u64 *)argument[0] = argument[1]; break;
    case DO_GIVE_THEN_STORE: result.error = give_then_store(CALL_TRANSFER, argument); break;
    case DO_TRANSFER_THEN_STORE:
        result.error = give_then_store(CALL_SEGMENT_TRANSFER, argument);
        break;
    case DO_START_ACCOMPLICE: result.error = start_accomplice(argument); break;
    case DO_TRANSFER_WITH_ACCOMPLICE:
        result.error = before_accomplice_stores(transfer_segment, argument);
        break;
    case DO_TELL_BRAND: result.value = brand; break;
    case DO_FILL_REGISTERS:
        result.value = fill_registers(argument[0], argument[1], argument[2]);
        break;
    case DO_SEARCH_REGISTERS: result.value = count_holding(&at_start, argument[0]); break;
    default:
        result = action < DO_LOCATE ? sbi_call(SBI_ENCLAVE, action, argument)
                                    : (struct sbi_result){obey_on_port(action, argument), 0};
    }
    return result;
}

static void report(struct sbi_result result) {
    monitor_call(CALL_CHANNEL_SEND, 0, physical(&result), sizeof result);
    monitor_call(CALL_PAUSE);
}

static _Noreturn void serve(void) {
    static struct order order;
    for (;;) {
        monitor_call(CALL_READ_INPUT, physical(&order), 0, sizeof order);
        report(obey(order.action, order.argument));
    }
}

/* A trap ends the order. The port has started the stack afresh. */
void runtime_upcall(struct frame *frame, u64 cause, u64 address) {
    (void)address;
    if (frame == &accomplice.frame)
        run_accomplice(cause);
    report((struct sbi_result){TRAPPED + (long)cause, 0});
    serve();
}

void runtime_main(struct enclave_info info) {
    read_registers(&at_start);
    tables = info.pinned_base + RUNTIME_SIZE;
    serve();
}

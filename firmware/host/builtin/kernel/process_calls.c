/* The calls of a process's runtime. abi.h describes them. */
#include "host/builtin/design.h"
#include "host/builtin/kernel/memory.h"
#include "host/builtin/kernel/process.h"

static bool may_use(const struct process *process, u64 address, u64 size) {
    return memory_owns(process->number, address, size) &&
           (address + size <= process->tables.root || address >= process->tables.end);
}

/* Page tables take no notice of an address's top bits. */
static bool is_hosts(u64 page) {
    return within(page % (1UL << (TOP_LEVEL_SHIFT + LEVEL_BITS)), 1, HOST_WINDOW, HOST_WINDOW_END);
}

static long log_for(const struct process *process, u64 kind, u64 address, u64 size) {
    if (!may_use(process, address, size))
        return SBI_INVALID_ADDRESS;
    if (kind == RECORD_STDOUT || kind == RECORD_STDERR)
        return monitor_call(CALL_LOG, kind, address, size, process_logged_as(process)).error;
    if ((is_output(kind) && process->number == 1) || kind == RECORD_UNKNOWN_CALL)
        return monitor_call(CALL_LOG, kind, address, size).error;
    if (kind == RECORD_FAILURE) {
        char text[MESSAGE_SIZE] = {0};
        memcpy(text, (const void *)address, min(size, sizeof text - 1));
        host_fail("%s %lu: %s", NAME_OF(process), text);
    }
    return SBI_OK;
}

static long read_input(const struct process *process, u64 address, u64 offset, u64 size) {
    if (!may_use(process, address, size))
        return SBI_INVALID_ADDRESS;
    if (!within(offset, size, 0, process->program.input_size))
        return SBI_INVALID_PARAMETER;
    memcpy((void *)address, (const void *)(process->program.input + offset), size);
    return SBI_OK;
}

static bool may_map(const struct process *process, struct mapping to) {
    if (may_use(process, to.frame, to.size))
        return true;
    if (!host_design->client_memory)
        return false;
    struct mapping shared = host_design->client_memory(process);
    return within(to.frame, to.size, shared.frame, shared.frame + shared.size);
}

static long map(struct process *process, u64 page, struct mapping to, u64 protection, u64 space) {
    if (!is_valid_mapping(page, to, protection) || !sv39_has_space(&process->tables, space))
        return SBI_INVALID_PARAMETER;
    if (!may_map(process, to) || is_hosts(page))
        return SBI_INVALID_ADDRESS;
    return sv39_map_in(&process->tables, space, page, to, protection, true) ? SBI_OK : SBI_FAILED;
}

static long unmap(struct process *process, u64 page, u64 space) {
    if (!sv39_has_space(&process->tables, space))
        return SBI_INVALID_PARAMETER;
    if (!is_hosts(page))
        sv39_unmap_in(&process->tables, space, page);
    return SBI_OK;
}

static struct sbi_result look_up(const struct process *process, u64 page, u64 space) {
    if (!sv39_has_space(&process->tables, space))
        return only(SBI_INVALID_PARAMETER);
    struct mapping found = sv39_lookup_in(&process->tables, space, page);
    if (is_hosts(page))
        found.frame = 0;
    return (struct sbi_result){SBI_OK, packed_mapping(found)};
}

static long set_upcall(struct process *process, struct upcall upcall) {
    if (upcall.frame % 16 || !may_use(process, upcall.frame, sizeof(struct frame)))
        return SBI_INVALID_ADDRESS;
    process->upcall = upcall;
    return SBI_OK;
}

static u64 new_space(struct process *process) {
    u64 space = sv39_new_space(&process->tables);
    if (space)
        process_map_host(process, space);
    return space;
}

static long free_space(struct process *process, u64 space) {
    if (space == 0 || space == process->space || !sv39_has_space(&process->tables, space))
        return SBI_INVALID_PARAMETER;
    sv39_free_space(&process->tables, space);
    return SBI_OK;
}

static long switch_space(struct process *process, u64 space) {
    if (!sv39_has_space(&process->tables, space))
        return SBI_INVALID_PARAMETER;
    process->space = space;
    process_enter_space(process);
    return SBI_OK;
}

/* The process's one peer, which it calls 0, is its enclave. */
static long use_channel(struct process *process, u64 call, u64 peer, u64 address, u64 size) {
    if (peer != 0 || !process->task.enclave)
        return SBI_INVALID_PARAMETER;
    u64 header = call == CALL_CHANNEL_LISTEN ? sizeof(struct inbox) : 0;
    if ((header && address % sizeof(u64)) ||
        (call != CALL_CHANNEL_STOP && !may_use(process, address, max(size, header + size))))
        return SBI_INVALID_ADDRESS;
    return host_design->channel(process, call, address, size);
}

/* Those calls that only give an answer. */
static struct sbi_result serve(struct process *process, u64 call, const u64 *a) {
    switch (call) {
    case CALL_LOG: return only(log_for(process, a[0], a[1], a[2]));
    case CALL_ALLOCATE: return unless_zero(memory_claim(process->number, MEGAPAGE_SIZE));
    case CALL_READ_INPUT: return only(read_input(process, a[0], a[1], a[2]));
    case CALL_MAP: return only(map(process, a[0], (struct mapping){a[1], a[2]}, a[3], a[4]));
    case CALL_UNMAP: return only(unmap(process, a[0], a[1]));
    case CALL_LOOKUP: return look_up(process, a[0], a[1]);
    case CALL_SET_UPCALL: return only(set_upcall(process, (struct upcall){a[0], a[1], a[2]}));
    case CALL_NEW_SPACE: return unless_zero(new_space(process));
    case CALL_FREE_SPACE: return only(free_space(process, a[0]));
    case CALL_SWITCH_SPACE: return only(switch_space(process, a[0]));
    case CALL_INTERRUPT:
        if (a[0] != 0)
            return only(SBI_INVALID_PARAMETER);
        __atomic_store_n(&process->task.interrupted, true, __ATOMIC_RELAXED);
        return only(SBI_OK);
    case CALL_SET_TIMER: process->timer = a[0]; return only(SBI_OK);
    case CALL_RUN_TIME: return (struct sbi_result){SBI_OK, process->run_time + csr_read(time)};
    case CALL_PAUSE: process->yields = true; return only(SBI_OK);
    case CALL_FENCE:
    case CALL_WAIT: return only(SBI_OK);
    case CALL_RETURN: return only(SBI_FAILED); /* it has no upcall */
    case CALL_CHANNEL_LISTEN:
    case CALL_CHANNEL_SEND:
    case CALL_CHANNEL_STOP: return only(use_channel(process, call, a[0], a[1], a[2]));
    default:
        return host_design->process_call ? host_design->process_call(process, call, a)
                                         : only(SBI_DENIED);
    }
}

u64 process_call(struct process *process) {
    struct frame *frame = &process->frame;
    u64 call = frame->a[6];
    if (call == CALL_EXIT)
        return process_exit(process, frame->a[0]);
    if (call == CALL_RETURN && process->upcall.frame) {
        *frame = *(const struct frame *)process->upcall.frame;
        return KEEP_RUNNING;
    }
    process->yields = false;
    struct sbi_result result = serve(process, call, frame->a);
    frame->pc += 4;
    frame->a[0] = result.error;
    frame->a[1] = result.value;
    if (call == CALL_WAIT && !process_take_interrupt(process)) {
        process->waiting = true;
        return min(process->timer, NEVER >> STOP_BITS) << STOP_BITS | STOP_WAITING;
    }
    return process->yields ? STOP_PAUSED : KEEP_RUNNING;
}

#include "puppeteer.h"

#include "common/boot_info.h"

bool user_mode;
u64 chunk_size, pool_size;

static struct puppet puppets[2048];
static u64 puppets_used, runtime, runtime_size;

static struct errand {
    struct puppet *puppet; /* or NULL, to call `task` */
    u64 (*task)(u64);
    u64 operand;
    struct sbi_result result;
    bool given;
} errands[PUPPET_THREADS];

bool create(struct puppet *puppet) {
    puppet->id = monitor_call(CALL_CREATE, runtime, runtime_size, (u64)puppet->orders,
                              sizeof puppet->orders, user_mode)
                     .value;
    if (!puppet->id)
        return false;
    CHECK(!monitor_call(CALL_CHANNEL_LISTEN, puppet->id, (u64)&puppet->inbox,
                        sizeof puppet->inbox.ring)
               .error);
    return true;
}

struct puppet *new_puppet(void) {
    return create(&puppets[puppets_used]) ? &puppets[puppets_used++] : NULL;
}

long destroy(struct puppet *puppet) { return monitor_call(CALL_DESTROY, puppet->id).error; }

void give_order(struct puppet *puppet, u64 thread, struct order order) {
    puppet->orders[thread] = order;
    puppet->results[thread] = (struct sbi_result){NO_REPLY, 0};
}

struct sbi_result run(struct puppet *puppet, u64 thread) {
    u64 function = puppet->entered ? CALL_RESUME : CALL_ENTER;
    puppet->entered = true;
    return monitor_call(function, puppet->id, thread);
}

struct sbi_result result_of(struct puppet *puppet, u64 thread) {
    while (puppet->inbox.taken != __atomic_load_n(&puppet->inbox.added, __ATOMIC_ACQUIRE)) {
        struct reply reply =
            puppet->inbox.ring[puppet->inbox.taken / sizeof reply % PUPPET_THREADS];
        puppet->results[reply.thread] = reply.result;
        __atomic_store_n(&puppet->inbox.taken, puppet->inbox.taken + sizeof reply,
                         __ATOMIC_RELEASE);
    }
    return puppet->results[thread];
}

struct sbi_result carry_out(struct puppet *puppet, u64 thread, struct order order) {
    give_order(puppet, thread, order);
    run(puppet, thread);
    return result_of(puppet, thread);
}

u64 grow(struct puppet *puppet, u64 page) {
    u64 chunk = ASK(puppet, CALL_ALLOCATE).value;
    CHECK(!ASK(puppet, DO_MAP, page, chunk, chunk_size < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE)
               .error);
    return chunk;
}

void add_thread(struct puppet *puppet, u64 thread) {
    CHECK(ASK(puppet, DO_START, thread).value == thread);
    CHECK(ready() == (puppet->id << 16 | thread));
}

static void do_errands(u64 hart) {
    struct errand *errand = &errands[hart];
    csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
    for (;;) {
        take_host_interrupt();
        if (!__atomic_load_n(&errand->given, __ATOMIC_ACQUIRE)) {
            wait_for_interrupt();
            continue;
        }
        errand->result = errand->puppet ? run(errand->puppet, errand->operand)
                                        : (struct sbi_result){0, errand->task(errand->operand)};
        __atomic_store_n(&errand->given, false, __ATOMIC_RELEASE);
    }
}

void run_on(u64 hart, struct puppet *puppet, u64 thread) {
    errands[hart].puppet = puppet;
    errands[hart].operand = thread;
    __atomic_store_n(&errands[hart].given, true, __ATOMIC_RELEASE);
    while (sbi_call(SBI_IPI, 0, (u64[5]){1, hart}).error) { /* until it is up */
    }
}

void call_on(u64 hart, u64 (*task)(u64), u64 operand) {
    errands[hart].task = task;
    run_on(hart, NULL, operand);
}

struct sbi_result join_hart(u64 hart) {
    while (__atomic_load_n(&errands[hart].given, __ATOMIC_ACQUIRE)) {
    }
    return errands[hart].result;
}

static u64 try_reading(u64 address) { return can_read(address); }

bool can_read_on(u64 hart, u64 address) {
    call_on(hart, try_reading, address);
    return join_hart(hart).value;
}

void see_it_watch(struct puppet *puppet, u64 address) {
    for (u64 first = ASK(puppet, DO_LOAD, address).value;
         ASK(puppet, DO_LOAD, address).value == first;) {
    }
}

u64 cause_of_storing(u64 address, u64 value) {
    csr_write(scause, 0);
    __asm__ volatile("lla t0, 1f; csrrw t1, stvec, t0; sd %1, (%0)\n"
                     ".balign 4\n1: csrw stvec, t1" ::"r"(address),
                     "r"(value)
                     : "t0", "t1", "memory");
    return csr_read(scause);
}

void pass_time(u64 ticks) {
    for (u64 until = now() + ticks; now() < until;) {
    }
}

bool take_host_interrupt(void) {
    u64 pending = csr_read(sip);
    csr_clear(sip, INTERRUPT_SUPERVISOR_SOFTWARE);
    return pending & INTERRUPT_SUPERVISOR_SOFTWARE;
}

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    u64 blob = blob_of(device_tree);
    const u8 *row = tree_find(blob, "programs", "table").bytes;
    runtime = blob + big_endian(row, 8);
    runtime_size = big_endian(row + 8, 8);
    user_mode = property_is(tree_find(blob, "settings", "runtime.port"), "user");
    chunk_size = host_setting("memory.chunk");
    pool_size = host_setting("memory.pool");
    while (++hart < host_setting("harts"))
        host_start_hart(hart, do_errands);

    u64 chosen = host_setting("seed") % 256;
#define PLAY(name)                                                                                 \
    if (chosen-- == 0) {                                                                           \
        play_##name();                                                                             \
        SAY(RECORD_STDOUT, #name);                                                                 \
    }
    SCENARIOS(PLAY)
    host_finish();
}

void host_trap(void) {
    SAY(RECORD_FAILURE, "the host trapped");
    host_finish();
}

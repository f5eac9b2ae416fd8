/* Running a signal's handler, and coming back from it. */
#include "runtime/modules/process/family.h"
#include "runtime/runtime.h"

#define MINSIGSTKSZ 2048

enum { SS_ONSTACK = 1, SS_DISABLE = 2 };
#define SS_AUTODISARM 0x80000000

/* A siginfo, and then a ucontext. */
struct signal_frame {
    struct signal_info info;
    u8 rest_of_info[SIGINFO_SIZE - sizeof(struct signal_info)];
    u64 flags, link;
    struct signal_stack stack;
    u64 mask, unused[16];
    struct frame registers;
    u64 fp[66];
};

static_assert(offsetof(struct signal_frame, registers) == SIGINFO_SIZE + 176);

static bool is_on_signal_stack(u64 address) {
    const struct signal_stack *stack = &current->signal_stack;
    return !(stack->flags & SS_AUTODISARM) && address - stack->base - 1 < stack->size;
}

static struct signal_stack signal_stack(void) {
    struct signal_stack stack = current->signal_stack;
    stack.flags |= !stack.size ? SS_DISABLE : is_on_signal_stack(cpu->frame.sp) ? SS_ONSTACK : 0;
    return stack;
}

static long set_signal_stack(struct signal_stack stack) {
    u32 mode = stack.flags & ~SS_AUTODISARM;
    if (is_on_signal_stack(cpu->frame.sp))
        return -EPERM;
    if (mode > SS_DISABLE)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack.base = stack.size = 0;
    else if (stack.size < MINSIGSTKSZ)
        return -ENOMEM;
    stack.flags &= SS_AUTODISARM;
    current->signal_stack = stack;
    return 0;
}

SYSTEM_CALL(132, sigaltstack, u64 wanted, u64 previous) {
    struct signal_stack before = signal_stack(), stack;
    if (wanted)
        TRY(copy_in(&stack, wanted, sizeof stack) ?: set_signal_stack(stack));
    return copy_out_if_asked(previous, &before, sizeof before);
}

/* A handler returns to this page, as it would to Linux's vDSO. Unwinders know its instructions. */
static u64 return_page(void) {
    static const u32 code[] = {0x08b00893 /* li a7, 139 */, 0x00000073 /* ecall */};
    u64 page = current->space->mappings_end + PAGE_SIZE;
    if (*pages_find(&current->space->pages, page).entry)
        return page;
    space_map((struct area){.start = page, .end = page + PAGE_SIZE, .protection = PROT_WRITE});
    copy_out(page, code, sizeof code);
    space_protect(page, page + PAGE_SIZE, PROT_READ | PROT_EXEC);
    fence_code_everywhere();
    return page;
}

/* Fails if the stack has no room. */
static bool enter_handler(const struct signal_info *info) {
    struct action *action = action_for(current->process, info->signal);
    struct signal_stack stack = signal_stack();
    bool switches = action->flags & SA_ONSTACK && !(stack.flags & ~SS_AUTODISARM);
    u64 top = switches ? stack.base + stack.size : cpu->frame.sp;
    struct signal_frame *frame = (struct signal_frame *)align_down(top - sizeof *frame, 16);
    if ((stack.flags & SS_ONSTACK && !is_on_signal_stack((u64)frame)) ||
        !space_touch((u64)frame, sizeof *frame, PROT_WRITE))
        return false;
    restart_sequence();
    *frame = (struct signal_frame){.info = *info,
                                   .stack = {stack.base, stack.flags & ~SS_ONSTACK, stack.size},
                                   .mask = current->masks_for_call ? current->blocked_before
                                                                   : current->blocked_signals,
                                   .registers = cpu->frame};
    fp_save(frame->fp);
    if (stack.flags & SS_AUTODISARM)
        current->signal_stack = (struct signal_stack){0};
    cpu->frame.pc = action->handler;
    cpu->frame.ra = return_page();
    cpu->frame.a[0] = info->signal;
    cpu->frame.a[1] = cpu->frame.sp = (u64)frame;
    cpu->frame.a[2] = (u64)&frame->flags;
    current->masks_for_call = false;
    block_signals(current->blocked_signals | action->mask |
                  (action->flags & SA_NODEFER ? 0 : bit_of(info->signal)));
    if (action->flags & SA_RESETHAND)
        action->handler = SIG_DFL;
    return true;
}

void die_of(int signal, bool own_doing) {
    if (current->process == &first_process && own_doing)
        program_kill(signal, "it raised signal %lu at pc 0x%lx", (u64)signal, cpu->frame.pc);
    end_process(current->process, signal);
    if (!current->tracee) /* which may have to stop first */
        end_current_thread();
}

static bool force_handler(const struct signal_info *info) {
    return action_for(current->process, info->signal)->handler > SIG_IGN &&
           !(current->blocked_signals & bit_of(info->signal)) && enter_handler(info);
}

void force_signal(const struct signal_info *info) {
    if (!force_handler(info))
        die_of(info->signal, false);
}

/* For a frame that cannot be written or read. */
static void force_segmentation_fault(void) {
    force_signal(&(struct signal_info){SIGSEGV, .code = SI_KERNEL});
}

SYSTEM_CALL(139, rt_sigreturn, void) {
    const struct signal_frame *frame = (const struct signal_frame *)cpu->frame.sp;
    end_call();
    if (cpu->frame.sp % 8 || !space_touch(cpu->frame.sp, sizeof *frame, PROT_READ)) {
        force_segmentation_fault();
        return 0;
    }
    block_signals(frame->mask);
    fp_load(frame->fp);
    cpu->frame = frame->registers;
    set_signal_stack(frame->stack);
    return 0;
}

/* Before a handler runs, the call that waited either fails or is set to start again. */
static void interrupt_call(long interrupted, const struct action *action) {
    end_call();
    if (interrupted == BLOCKED_THROUGH_SIGNALS ||
        (interrupted == BLOCKED && action->flags & SA_RESTART))
        cpu->frame.pc -= 4;
    else
        cpu->frame.a[0] = -EINTR;
}

bool act_on_signal(const struct signal_info *info, long interrupted) {
    const struct action *action = action_for(current->process, info->signal);
    if (is_ignored(current->process, info->signal))
        return true;
    if (action->handler == SIG_DFL && !is_stop_signal(info->signal)) {
        die_of(info->signal,
               info->code <= 0 && info->code != SI_TIMER && info->who == current->process->id);
        return false;
    }
    if (action->handler == SIG_DFL) {
        bool stops = info->signal == SIGSTOP || !is_orphaned(current->process->group);
        if (stops)
            stop_process(info->signal);
        return !stops;
    }
    if (current->in_call)
        interrupt_call(interrupted, action);
    bool entered = enter_handler(info);
    if (!entered)
        force_segmentation_fault();
    return entered;
}

/* A call that no handler interrupts goes on waiting, to its old deadline. */
void deliver_signal(long interrupted) {
    if (current->killed)
        return end_current_thread();
    if (current->tracee)
        return extra_hooks.call_interrupted(interrupted);
    for (struct signal_info info;
         signals_due(current) && take_signal(~current->blocked_signals, &info);)
        if (!act_on_signal(&info, interrupted))
            return;
    current->alerted = false;
}

bool takes_fault(enum signal signal, u64 address, bool page_fault) {
    /* SEGV_MAPERR, BUS_ADRALN, ILL_ILLOPC or TRAP_BRKPT; and SEGV_ACCERR or BUS_ADRERR. */
    enum { USUAL = 1, MAPPED = 2 };
    bool mapped = page_fault && address < SPACE_END && !space_is_free(address, address + 1);
    struct signal_info info = {signal, .code = mapped ? MAPPED : USUAL, .address = address};
    if (current->tracee)
        extra_hooks.force_on_tracee(&info);
    if (current->killed || current->tracee || force_handler(&info))
        return true;
    if (current->process == &first_process)
        return false;
    die_of(signal, false);
    return true;
}

/* Running a signal's handler, and coming back from it. */
#include "runtime/modules/process/family.h"
#include "runtime/runtime.h"

/* A handler returns to this page, as it would to Linux's vDSO. */
#define RETURN_PAGE MAPPINGS_END

enum { SS_ONSTACK = 1, SS_DISABLE = 2 };

/* A siginfo, and then a ucontext. */
struct signal_frame {
    struct signal_info info;
    u8 rest_of_info[128 - sizeof(struct signal_info)];
    u64 flags, link;
    struct signal_stack stack;
    u64 mask, unused[16];
    struct frame registers;
    u64 fp[66];
};

static_assert(offsetof(struct signal_frame, registers) == 128 + 176);

static struct signal_stack signal_stack(void) {
    struct signal_stack stack = current->signal_stack;
    stack.flags = !stack.size                                ? SS_DISABLE
                  : cpu->frame.sp - stack.base <= stack.size ? SS_ONSTACK
                                                             : 0;
    return stack;
}

SYSTEM_CALL(132, sigaltstack, u64 wanted, u64 previous) {
    struct signal_stack before = signal_stack(), stack;
    if (wanted) {
        TRY(before.flags == SS_ONSTACK ? -EPERM : copy_in(&stack, wanted, sizeof stack));
        current->signal_stack = stack.flags & SS_DISABLE ? (struct signal_stack){0} : stack;
    }
    return copy_out_if_asked(previous, &before, sizeof before);
}

static void provide_return_page(void) {
    static const u32 code[] = {0x08b00893 /* li a7, 139 */, 0x00000073 /* ecall */};
    if (*pages_find(&current->space->pages, RETURN_PAGE).entry)
        return;
    space_map((struct area){
        .start = RETURN_PAGE, .end = RETURN_PAGE + PAGE_SIZE, .protection = PROT_WRITE});
    copy_out(RETURN_PAGE, code, sizeof code);
    space_protect(RETURN_PAGE, RETURN_PAGE + PAGE_SIZE, PROT_READ | PROT_EXEC);
    fence_code_everywhere();
}

/* Fails if the stack has no room. */
static bool enter_handler(const struct signal_info *info, u64 mask_to_restore) {
    struct action *action = &own_family()->actions[info->signal - 1];
    struct signal_stack stack = signal_stack();
    u64 top = action->flags & SA_ONSTACK && !stack.flags ? stack.base + stack.size : cpu->frame.sp;
    struct signal_frame *frame = (struct signal_frame *)align_down(top - sizeof *frame, 16);
    if (!space_touch((u64)frame, sizeof *frame, PROT_WRITE))
        return false;
    *frame = (struct signal_frame){
        .info = *info, .stack = stack, .mask = mask_to_restore, .registers = cpu->frame};
    fp_save(frame->fp);
    provide_return_page();
    cpu->frame.pc = action->handler;
    cpu->frame.ra = RETURN_PAGE;
    cpu->frame.a[0] = info->signal;
    cpu->frame.a[1] = cpu->frame.sp = (u64)frame;
    cpu->frame.a[2] = (u64)&frame->flags;
    current->blocked_signals |=
        (action->mask | (action->flags & SA_NODEFER ? 0 : bit_of(info->signal))) & ~bit_of(SIGKILL);
    if (action->flags & SA_RESETHAND)
        action->handler = SIG_DFL;
    return true;
}

static void die_of(int signal, bool own_doing) {
    if (current->process == &first_process)
        program_kill(signal,
                     own_doing ? "it raised signal %lu at pc 0x%lx"
                               : "signal %lu ended it at pc 0x%lx",
                     (u64)signal, cpu->frame.pc);
    end_process(own_family(), signal);
    end_current_thread();
}

SYSTEM_CALL(139, rt_sigreturn, void) {
    const struct signal_frame *frame = (const struct signal_frame *)cpu->frame.sp;
    if (cpu->frame.sp % 16 || !space_touch(cpu->frame.sp, sizeof *frame, PROT_READ)) {
        die_of(SIGSEGV, false);
        return 0;
    }
    current->blocked_signals = frame->mask & ~bit_of(SIGKILL);
    fp_load(frame->fp);
    cpu->frame = frame->registers;
    current->in_call = false;
    return 0;
}

/* An interrupted call fails if a handler says so, and otherwise starts again. */
static void settle_call(long interrupted, const struct action *action) {
    if (interrupted && action &&
        (interrupted == BLOCKED_UNTIL_SIGNAL || !(action->flags & SA_RESTART)))
        cpu->frame.a[0] = -EINTR;
    else if (interrupted)
        cpu->frame.pc -= 4;
}

void deliver_signal(long interrupted) {
    if (current->killed)
        return end_current_thread();
    for (const struct signal_info *info; (info = take_signal(~current->blocked_signals));) {
        const struct action *action = &own_family()->actions[info->signal - 1];
        if (is_ignored(own_family(), info->signal))
            continue;
        if (action->handler == SIG_DFL)
            return die_of(info->signal, info->code <= 0 && info->who == current->process->id);
        settle_call(interrupted, action);
        interrupted = 0;
        u64 mask = current->masks_for_call ? current->blocked_before : current->blocked_signals;
        current->masks_for_call = false;
        if (!enter_handler(info, mask))
            return die_of(SIGSEGV, false);
    }
    settle_call(interrupted, NULL);
    end_mask_for_call();
}

bool takes_fault(enum signal signal, u64 address) {
    enum { UNMAPPED = 1, FORBIDDEN = 2 };
    u64 handler = own_family()->actions[signal - 1].handler;
    bool mapped = signal == SIGSEGV && address < SPACE_END && !space_is_free(address, address + 1);
    struct signal_info info = {signal, .code = mapped ? FORBIDDEN : UNMAPPED, .who = address};
    if (handler > SIG_IGN && !(current->blocked_signals & bit_of(signal)) &&
        enter_handler(&info, current->blocked_signals))
        return true;
    if (current->process == &first_process)
        return false;
    die_of(signal, false);
    return true;
}

#include "sim/spike/engines/fast/fast_engine.h"

#include <utility>

namespace teesim {

namespace {

SettledPages &table(PageTables &tables, Access access) { return tables[static_cast<u8>(access)]; }

void clear(PageTables &tables) {
    for (SettledPages &pages : tables)
        pages.clear();
}

u64 ecall_cause(const Context &context) {
    const bool guest_kernel = context.virtualised && context.privilege == Privilege::Supervisor;
    return 8 + static_cast<u8>(context.privilege) + guest_kernel;
}

} // namespace

FastEngine::FastEngine(Hart &hart, SharedCode &shared)
    : hart(hart), tweak_cache(hart.tweak_cache ? &*hart.tweak_cache : nullptr), reference(hart),
      timing(hart.pipeline), drained(timing.node_of({})), node(drained),
      frame{&machine_pages, false, {}, {}, {}}, code(hart, shared, frame, timing, slow_paths()) {
    hart.l1i.cache.settled = &frame.fetch_lines;
    hart.l1d.cache.settled = &frame.data_lines;
    hart.mmu.itlb.on_unsettled = [this](Range page) {
        table(lower_pages, Access::Fetch).forget(page);
    };
    hart.mmu.dtlb.on_unsettled = [this](Range page) {
        table(lower_pages, Access::Load).forget(page);
        table(lower_pages, Access::Store).forget(page);
    };
    hart.on_store = [this](Range bytes) { code.note_store(bytes); };
    hart.on_retagged = [this](Range line, bool page_was_uniform) {
        for (PageTables *tables : {&machine_pages, &lower_pages}) {
            for (SettledPages &pages : *tables) {
                pages.forget_line();
                if (page_was_uniform)
                    pages.forget_frame(line.base);
            }
        }
    };
}

void FastEngine::run() {
    while (!run_from_pc() || hart.runs_on()) {
    }
}

void FastEngine::drain() {
    hart.pending.wait_for_all(hart.clock);
    if (hart.window)
        return hart.window->drain();
    hart.clock.tick(node->drain_cycles);
    node = drained;
}

bool FastEngine::run_from_pc() {
    follow_context();
    make_room();
    const u64 pc = hart.core.pc;
    const u64 physical = hart.fetching([&] {
        return translatable ? locate(*fetch_pages, hart.fetch_context, {pc, 2}, Access::Fetch) : 0;
    });
    const Block *block = physical ? code.find(pc, physical, node) : nullptr;
    if (!block)
        return trap ? take(*trap) : step_by_reference();

    code.run(*block);
    if (latest_slow)
        return leave_early(*latest_slow);
    if (alone)
        run_alone(*std::exchange(alone, nullptr));
    return true;
}

[[gnu::always_inline]] inline void FastEngine::account(const BlockStep *first,
                                                       const Progress &progress) {
    catch_up(first, progress.instructions);
    caught_up = 0;
    hart.clock.tick(progress.cycles);
    hart.instructions += progress.instructions;
}

// Does the part of the first `count` steps' timing that cannot be known when they are translated.
[[gnu::always_inline]] inline void FastEngine::catch_up(const BlockStep *first, u32 count) {
    if (hart.window)
        retire_steps(first, count);
    else if (hart.pending.any)
        wait_for_loads(first, count);
}

[[gnu::noinline]] void FastEngine::retire_steps(const BlockStep *first, u32 count) {
    const u32 from = std::exchange(caught_up, count);
    hart.window->retire(std::span(first + from, first + count), &frame.addresses[from]);
}

[[gnu::noinline]] void FastEngine::wait_for_loads(const BlockStep *first, u32 count) {
    for (; caught_up < count && hart.pending.any; ++caught_up) {
        const BlockStep &step = first[caught_up];
        hart.clock.tick(step.before.cycles);
        hart.pending.wait_for(step.operation, hart.clock);
        hart.clock.tick(-u64{step.before.cycles});
    }
}

// Inside a block, the clock still stands at its start. The models must see the step's own time.
template <typename Work> u64 FastEngine::at_time_of(const BlockStep &step, Work work) {
    catch_up(&step - step.before.instructions, step.before.instructions);
    hart.clock.tick(step.before.cycles);
    const u64 result = work();
    hart.clock.tick(-u64{step.before.cycles});
    return result;
}

// For work that is part of the step's execution, and not of its fetch.
template <typename Work> u64 FastEngine::executing(const BlockStep &step, Work work) {
    return at_time_of(step, [&] {
        hart.pending.wait_for(step.operation, hart.clock);
        const u64 result = work();
        if (hart.pending.any) // perhaps for this very step, which must not wait for itself
            caught_up = step.before.instructions + 1;
        return result;
    });
}

template <Op op> HostCode FastEngine::finish(FastEngine *engine, Block *block, u64 next_pc) {
    Hart &hart = engine->hart;
    const Step &last = block->last;
    const Redirect redirect = hart.predict(op, last, next_pc);
    engine->account(block->steps.data(), block->whole);
    if (hart.window) {
        hart.window->redirect(redirect);
    } else {
        hart.clock.tick(redirect != Redirect::None);
        hart.clock.stall(Stall::Branch, hart.pipeline.bubbles(redirect));
        hart.pending.wait_for_all(hart.clock);
    }

    const bool taken = op != Op::Branch || next_pc != last.pc + last.length;
    Block *&successor = block->successors[2 * static_cast<u8>(redirect) + taken];
    // Within a page, the instruction TLB has nothing new to say.
    if (successor->pc == next_pc && hart.clock.now() < hart.deadline &&
        ((next_pc ^ last.pc) < page_size ||
         table(*engine->fetch_pages, Access::Fetch).find(next_pc) == successor->physical))
        [[likely]]
        return successor->code;
    return engine->follow(*block, next_pc, redirect, successor);
}

// Goes on in host code if the next block is at hand, and remembers the way there.
[[gnu::noinline]] HostCode FastEngine::follow(Block &block, u64 next_pc, Redirect redirect,
                                              Block *&successor) {
    node = timing.after(block.whole.node, redirect);
    hart.core.pc = next_pc;
    latest_slow = nullptr;
    if (block.last.op >= Op::Mark)
        alone = &block.last;
    if (alone || hart.clock.now() >= hart.deadline)
        return nullptr;
    const u64 physical = table(*fetch_pages, Access::Fetch).find(next_pc);
    Block *next = physical ? code.find_recent(next_pc, physical, node) : nullptr;
    if (!next)
        return nullptr;
    successor = next;
    if (redirect <= Redirect::Predicted && (next_pc ^ block.pc) < page_size)
        Translator::link(block, redirect == Redirect::Predicted, *next);
    return next->code;
}

void FastEngine::run_alone(const Step &step) {
    constexpr u32 ecall = 0x73;
    if (step.op == Op::Mark) {
        hart.mark = step.immediate;
        return hart.interrupt_engine();
    }
    drain();
    hart.core.pc = step.pc;
    // Spike would throw this trap, and unwinding takes microseconds.
    if (step.bits == ecall)
        hart.take({ecall_cause(hart.fetch_context)});
    else if (const std::optional<Trap> raised = hart.execute_alone(step))
        hart.take(*raised);
}

bool FastEngine::leave_early(const BlockStep &step) {
    account(&step - step.before.instructions, step.before);
    node = code.node_before(step);
    hart.core.pc = step.pc;
    return trap ? take(*trap) : step_by_reference();
}

// What this repeats of a fetch or a translation hits again, and so changes nothing.
bool FastEngine::step_by_reference() {
    reference.state = *node->state;
    const bool checkpoint = reference.step();
    hart.mmu.dtlb.looks_again = false;
    node = timing.node_of(reference.state);
    return checkpoint;
}

bool FastEngine::take(Trap taken) {
    trap.reset();
    drain();
    hart.take(taken);
    return true;
}

// Gives the address in RAM if the whole page may be used, or for data the whole line, and otherwise
// 0, perhaps with `trap` set.
u64 FastEngine::locate(PageTables &tables, const Context &context, Range bytes, Access access) {
    if (const u64 physical = table(tables, access).find(bytes.base))
        return physical;
    return look_up(table(tables, access), context, bytes, access);
}

u64 FastEngine::look_up(SettledPages &pages, const Context &context, Range bytes, Access access) {
    if (const u64 physical = pages.find_in_line(bytes.base))
        return physical;
    Translation result = hart.mmu.translate(context, bytes, access);
    const bool in_ram = result.fault == Fault::None && hart.ram.range.holds(result.address);
    // Initialising a line may take away the very code that is running.
    if (in_ram && access == Access::Store && hart.rvas() && hart.rvas()->initialises() &&
        code.holds_code(Range::around(result.address, page_shift)))
        return 0;
    result = hart.authenticate(result, context, bytes, access);
    if (result.fault != Fault::None)
        trap = Trap::of(result, context, access, bytes.base);
    const bool usable = result.whole_page || (result.whole_line && access != Access::Fetch);
    if (!usable || !in_ram || !hart.may_skip_witness(context, access, result.address))
        return 0;
    if (access != Access::Fetch && !settles_data_page(context))
        return result.address;
    if (result.whole_page)
        pages.add(bytes.base, result.address);
    else
        pages.add_line(bytes.base, result.address, hart.l1d.line_shift);
    return result.address;
}

// Only if no later access can start before the page's walk has ended.
bool FastEngine::settles_data_page(const Context &context) const {
    return !context.paged() || !(hart.mmu.dtlb.reports_every_hit() ||
                                 (hart.window && hart.mmu.latest_ready > hart.window->earliest()));
}

SlowPaths FastEngine::slow_paths() {
    return {this,
            [](FastEngine *engine, const BlockStep *step) { return engine->access(*step); },
            [](FastEngine *engine, const BlockStep *step, u64 physical) {
                return engine->write_through(*step, physical);
            },
            [](FastEngine *engine, const BlockStep *step) { return engine->compute(*step); },
            [](FastEngine *engine, const BlockStep *step, Line line) {
                return engine->fetch(*step, line);
            },
            finish<Op::System>,
            finish<Op::Branch>,
            finish<Op::Jump>,
            finish<Op::JumpRegister>};
}

u64 FastEngine::access(const BlockStep &step) {
    latest_slow = &step;
    const bool store = step.op == Op::Store;
    const Range bytes{hart.core.x[step.rs1()] + step.immediate, step.access_size()};
    const bool floating = (store ? step.rs2() : step.rd()) >= first_fp_register;
    if (bytes.base & (bytes.size - 1) || (floating && !frame.fp_accessible))
        return 0;
    return executing(step, [&] {
        const u64 physical =
            hart.accessing(step.operation, [&] { return access_line(step, bytes); });
        hart.mmu.dtlb.looks_again = !physical && !trap; // in step_by_reference()
        return physical;
    });
}

u64 FastEngine::access_line(const Step &step, Range bytes) {
    const bool store = step.op == Op::Store;
    const u64 physical =
        locate(*frame.data_pages, hart.data_context, bytes, store ? Access::Store : Access::Load);
    if (!physical)
        return 0;
    const Range whole_line = Range::around(physical, hart.l1d.line_shift);
    if (store && (code.holds_code(whole_line) || whole_line.overlaps(hart.doorbell)))
        return 0;
    const Line line = hart.l1d.line_of(physical);
    const bool may_fill = !(store && hart.l1d.write_through);
    if (may_fill && takes_tweak_entry(line))
        return 0;
    const u64 misses = hart.l1d.misses;
    hart.await_data(step.rd(), line, hart.l1d.access_line(line, store));
    const bool bypassed = store && hart.l1d.write_through && hart.l1d.misses != misses;
    if (!bypassed && !(hart.pending.any && hart.pending.awaits(line)) &&
        !hart.l1d.cache.reports_every_hit())
        frame.data_lines.add(line, store);
    return physical;
}

[[gnu::flatten]] u64 FastEngine::write_through(const BlockStep &step, u64 physical) {
    return executing(step, [&] {
        return hart.accessing(step.operation, [&] {
            hart.access_clock.stall(Stall::Dcache, hart.l1d.send_store(hart.l1d.line_of(physical)));
            return physical;
        });
    });
}

u64 FastEngine::compute(const BlockStep &step) {
    latest_slow = &step;
    return executing(step, [&] { return !(trap = hart.execute(step)); });
}

u64 FastEngine::fetch(const BlockStep &step, Line line) {
    if (takes_tweak_entry(line)) {
        latest_slow = &step;
        return 0;
    }
    return at_time_of(step, [&] {
        return hart.fetching([&] {
            hart.access_clock.stall(Stall::Icache, hart.l1i.access_line(line, false));
            frame.fetch_lines.add(line, false);
            return 1;
        });
    });
}

void FastEngine::follow_context() {
    frame.fp_accessible = hart.core.fp_state_dirty() && hart.core.has_extension('D');
    if (pmp_version != hart.pmp_version) {
        pmp_version = hart.pmp_version;
        clear(lower_pages);
        if (hart.pmp.binds_machine_mode())
            clear(machine_pages);
        if (hart.rvas()) // whose overrides reach machine mode, but not its fetches
            for (const Access access : {Access::Load, Access::Store})
                table(machine_pages, access).clear();
    }
    if (context_version == hart.context_version)
        return;
    context_version = hart.context_version;
    translatable = hart.core.has_extension('M') && hart.core.has_extension('C');

    const auto pages_for = [this](const Context &context) {
        return context.privilege == Privilege::Machine ? &machine_pages : &lower_pages;
    };
    fetch_pages = pages_for(hart.fetch_context);
    frame.data_pages = pages_for(hart.data_context);
    // Whenever fetches are below machine mode, so are loads and stores, in the same context.
    if (frame.data_pages == &lower_pages && lower_context != hart.data_context) {
        lower_context = hart.data_context;
        clear(lower_pages);
    }
}

// Bounds the host's memory by starting afresh.
void FastEngine::make_room() {
    if (!code.full())
        return;
    const PipelineState state = *node->state;
    code.clear();
    timing.clear();
    drained = timing.node_of({});
    node = timing.node_of(state);
}

} // namespace teesim

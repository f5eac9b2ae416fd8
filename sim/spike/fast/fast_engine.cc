#include "sim/spike/fast/fast_engine.h"

namespace teesim {

namespace {

SettledPages &table(PageTables &tables, Access access) { return tables[static_cast<u8>(access)]; }

void clear(PageTables &tables) {
    for (SettledPages &pages : tables)
        pages.clear();
}

} // namespace

FastEngine::FastEngine(Hart &hart)
    : hart(hart), reference(hart), memo(hart.pipeline), drained(memo.node_of({})), node(drained),
      frame{&machine_pages,
            reinterpret_cast<u64>(hart.ram.at(hart.ram.range.base)) - hart.ram.range.base,
            false,
            this,
            {},
            {}},
      code(hart, frame,
           {[](Frame *frame, const Step *step) { return frame->engine->slow_access(*step); },
            [](Frame *frame, const Step *step) { return frame->engine->slow_compute(*step); },
            [](Frame *frame, Line line) { return frame->engine->slow_fetch(line); }}) {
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
}

void FastEngine::run() {
    while (!run_from_pc() || hart.clock.now() < hart.deadline) {
    }
}

void FastEngine::drain() {
    hart.clock.tick(node->drain_cycles);
    node = drained;
}

bool FastEngine::run_from_pc() {
    follow_context();
    make_room();
    if (Block *block = translatable ? block_at(hart.core.pc) : nullptr)
        return run_blocks(block);
    return trap ? take(*trap) : step_by_reference();
}

// The hot loop. It goes on for as long as blocks that it has already met follow one another.
bool FastEngine::run_blocks(Block *block) {
    u64 *const registers = &hart.core.x[middle_register];
    for (;;) {
        const u64 next = block->code(registers, &frame);
        if (next & 1) [[unlikely]]
            return leave_early(*block, next >> 1);

        const Step &last = block->last;
        const BlockTiming::Edge &edge = memo.through(block->timing, block->body, node);
        const Redirect redirect = hart.predict(last, next);
        node = memo.after(edge.to, redirect);
        hart.instructions += block->body.size();
        hart.clock.tick(edge.cycles + (redirect != Redirect::None));
        hart.clock.stall(Stall::Branch, hart.pipeline.bubbles(redirect));
        hart.core.pc = next;
        if (last.op >= Op::Mark) [[unlikely]] {
            run_alone(last);
            return true;
        }
        if (hart.clock.now() >= hart.deadline) [[unlikely]]
            return true;

        // Within a page, the instruction TLB has nothing new to say.
        Block *&successor = block->successors[next != last.pc + last.length];
        if (successor->pc == next) [[likely]] {
            block = successor;
            continue;
        }
        const bool same_page = (next ^ last.pc) < page_size;
        const u64 physical = table(*fetch_pages, Access::Fetch).find(next);
        block = physical ? code.find_recent(next, physical) : nullptr;
        if (!block)
            return true;
        if (same_page)
            successor = block;
    }
}

void FastEngine::run_alone(const Step &step) {
    constexpr u32 ecall = 0x73;
    constexpr u64 user_ecall_cause = 8;
    if (step.op == Op::Mark) {
        hart.mark = step.immediate;
        return hart.interrupt_engine();
    }
    drain();
    hart.core.pc = step.pc;
    // Spike would throw this trap, and unwinding takes microseconds.
    if (step.bits == ecall)
        hart.take({user_ecall_cause + static_cast<u8>(hart.fetch_context.privilege)});
    else if (const std::optional<Trap> raised = hart.execute_alone(step))
        hart.take(*raised);
}

bool FastEngine::leave_early(const Block &block, u32 completed) {
    PipelineState state = *node->state;
    hart.clock.tick(memo.issue(state, block.body.first(completed)));
    hart.instructions += completed;
    hart.core.pc = block.body[completed].pc;
    node = memo.node_of(state);
    return trap ? take(*trap) : step_by_reference();
}

// What this repeats of a fetch or a translation hits again, and so changes nothing.
bool FastEngine::step_by_reference() {
    reference.state = *node->state;
    const bool checkpoint = reference.step();
    node = memo.node_of(reference.state);
    return checkpoint;
}

bool FastEngine::take(Trap taken) {
    trap.reset();
    drain();
    hart.take(taken);
    return true;
}

Block *FastEngine::block_at(u64 pc) {
    const u64 physical = locate(*fetch_pages, hart.fetch_context, {pc, 2}, Access::Fetch);
    return physical ? code.find(pc, physical) : nullptr;
}

// Gives the address in RAM if the whole page may be used, and otherwise 0, perhaps with `trap` set.
u64 FastEngine::locate(PageTables &tables, const Context &context, Range bytes, Access access) {
    if (const u64 physical = table(tables, access).find(bytes.base))
        return physical;
    const Translation result = hart.mmu.translate(context, bytes, access);
    if (result.fault != Fault::None)
        trap = Trap::of(result.fault, access, bytes.base);
    if (!result.whole_page || !hart.ram.range.holds(result.address))
        return 0;
    table(tables, access).add(bytes.base, result.address);
    return result.address;
}

u64 FastEngine::slow_access(const Step &step) {
    const bool store = step.op == Op::Store;
    const Range bytes{hart.core.x[step.rs1()] + step.immediate, step.access_size()};
    const bool floating = (store ? step.rs2() : step.rd()) >= first_fp_register;
    if (bytes.base & (bytes.size - 1) || (floating && !frame.fp_accessible))
        return 0;
    const u64 physical =
        locate(*frame.data_pages, hart.data_context, bytes, store ? Access::Store : Access::Load);
    if (!physical)
        return 0;
    const Range line = Range::around(physical, hart.l1d.line_shift);
    if (store && (code.holds_code(line) || line.overlaps(hart.doorbell)))
        return 0;
    hart.clock.stall(Stall::Dcache, hart.l1d.access_line(hart.l1d.line_of(physical), store));
    frame.data_lines.add(hart.l1d.line_of(physical), store);
    return physical;
}

u64 FastEngine::slow_compute(const Step &step) {
    trap = hart.execute(step);
    return !trap;
}

u64 FastEngine::slow_fetch(Line line) {
    hart.clock.stall(Stall::Icache, hart.l1i.access_line(line, false));
    frame.fetch_lines.add(line, false);
    return 1;
}

void FastEngine::follow_context() {
    frame.fp_accessible = hart.core.fp_state_dirty() && hart.core.has_extension('D');
    if (pmp_version != hart.pmp_version) {
        pmp_version = hart.pmp_version;
        clear(lower_pages);
        if (hart.pmp.binds_machine_mode())
            clear(machine_pages);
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
    constexpr u64 most_memoised = 300'000;
    if (!code.full() && memo.size() < most_memoised)
        return;
    const PipelineState state = *node->state;
    code.clear();
    memo.clear();
    drained = memo.node_of({});
    node = memo.node_of(state);
}

} // namespace teesim

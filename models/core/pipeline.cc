#include "models/core/pipeline.h"

#include <algorithm>

namespace teesim {

namespace {

enum Pipe : u16 { EitherPipe = 0, MemoryPipe = 1, BranchPipe = 2 };

Pipe pipe_of(Kind kind) {
    if (kind == Kind::Alu)
        return EitherPipe;
    return kind == Kind::Load || kind == Kind::Store ? MemoryPipe : BranchPipe;
}

bool reads_late(const Operation &operation, unsigned source) {
    if (operation.sources[source] >= first_fp_register)
        return false;
    return operation.kind == Kind::Alu || operation.kind == Kind::Branch ||
           (operation.kind == Kind::Store && source == 1);
}

bool names(const Operation &operation, u8 reg) {
    return reg && (reg == operation.destination || std::ranges::count(operation.sources, reg));
}

u32 place_of(const Operation &operation) { return operation.sources[0] << 16 | operation.offset; }

void empty_fetch_queue(PipelineState &state) { state.words_ahead = state.in_sequence = 0; }

} // namespace

Pipeline::Pipeline(const Settings &settings)
    : width(settings.core.width), trap_cycles(settings.trap.cycles + settings.trap.extra_cycles),
      serialises(settings.core.serialises),
      has_scoreboard(settings.core.scoreboard && !settings.core.window),
      iterative(settings.core.multiply_bits && !settings.core.window),
      write_hazards(settings.core.write_hazards), late_stages(settings.core.late_stages),
      divide_bits(settings.core.divide_bits), store_to_load(settings.core.store_to_load_cycles),
      replay_cycles(settings.core.replay_cycles), narrow_load(settings.core.narrow_load_cycles),
      fp_load(settings.fpu.load_cycles), fp_to_integer(settings.fpu.to_integer_cycles),
      fp_compare(settings.fpu.compare_cycles), csr_read(settings.core.csr_read_cycles),
      fetch_bytes(settings.core.window ? 0 : settings.fetch.bytes),
      fetch_queue(settings.fetch.queue), split_cycles(settings.fetch.split_cycles),
      queued_bubbles(fetch_bytes ? static_cast<int>(settings.branch.decode_cycles) : 0),
      first_to_end_cycle(fetch_bytes && width > 1 ? Redirect::Mispredicted : Redirect::Predicted) {
    latency.fill(1);
    for (const auto &[kind, cycles] : {
             std::pair{Kind::Load, settings.core.load_cycles},
             {Kind::Multiply, settings.core.multiply_cycles},
             {Kind::Divide, settings.core.divide_cycles},
             {Kind::FpMove, settings.fpu.move_cycles},
             {Kind::FpConvert, settings.fpu.convert_cycles},
             {Kind::FpSingle, settings.fpu.single_cycles},
             {Kind::FpDouble, settings.fpu.double_cycles},
             {Kind::FpDivideSingle, settings.fpu.divide_single_cycles},
             {Kind::FpDivideDouble, settings.fpu.divide_double_cycles},
             {Kind::Atomic, settings.core.atomic_cycles},
             {Kind::CsrWrite, settings.core.csr_write_cycles},
             {Kind::TlbFence, settings.core.fence_cycles},
             {Kind::FetchFence, settings.core.fence_cycles},
             {Kind::TrapReturn, settings.trap.return_cycles},
         })
        latency[static_cast<u8>(kind)] = cycles;
    if (has_scoreboard) // its instruction cache clears a set in each cycle
        latency[static_cast<u8>(Kind::FetchFence)] +=
            settings.l1i.size / settings.l1i.ways / settings.cache.line;
    redirect_bubbles = {0, 0, static_cast<u32>(settings.branch.decode_cycles - queued_bubbles),
                        static_cast<u32>(settings.branch.mispredict_cycles)};
}

u32 Pipeline::pass(PipelineState &state, u32 cycles) const {
    if (cycles == 0)
        return 0;
    const u8 passed = std::min(cycles, u32{255});
    for (u8 &wait : state.wait)
        wait -= std::min(wait, passed);
    for (u16 &wait : state.divider_wait)
        wait = excess(wait, cycles);
    for (PipelineState::Store &store : state.stores)
        store = store.wait > cycles ? PipelineState::Store{store.place, store.wait - cycles}
                                    : PipelineState::Store{};
    state.cache_wait -= std::min(state.cache_wait, passed);
    state.fenced &= state.cache_wait != 0;
    if (fetch_bytes)
        state.words_ahead = std::min<i64>(state.words_ahead + i64{cycles}, fetch_queue - 1);
    if (state.iterating) { // the oldest bit stands for all before it too
        const bool writes = static_cast<u32>(state.just_written);
        const unsigned shift = std::min(cycles, u32{9});
        const u32 slots = (state.free_slots << 1 | !writes) << (shift - 1) | low_bits(shift - 1);
        state.free_slots = (slots & 0x7f) | (slots > 0x7f) << 7;
    }
    if (has_scoreboard)
        state.scoreboard.pass(passed);
    state.just_written = state.issued = state.pipes_taken = 0;
    return cycles;
}

u32 Pipeline::words_of(const PipelineState &state, const Operation &operation) const {
    if (!fetch_bytes)
        return 0;
    const u32 offset = operation.low_pc % fetch_bytes;
    return (offset == 0 || !state.in_sequence) + (offset + operation.length > fetch_bytes);
}

u32 Pipeline::result_cycles(const Operation &operation) const {
    const Kind kind = operation.kind;
    const bool to_fp = operation.destination >= first_fp_register;
    u32 own = 0;
    if (kind == Kind::Load)
        own = to_fp ? fp_load : operation.traits & Short ? narrow_load : 0;
    else if (kind == Kind::Atomic)
        own = std::max(cycles_alone(Kind::Load), operation.traits & Short ? narrow_load : 0);
    else if ((kind == Kind::FpMove || kind == Kind::FpConvert) && !to_fp)
        own = operation.sources[1] && fp_compare ? fp_compare : fp_to_integer;
    else if (kind >= Kind::Alone)
        own = csr_read;
    else if (iterates(kind))
        own = 1; // the IterativeUnit has the rest
    return own ? own : cycles_alone(kind);
}

// Gives the cycles that an access loses to earlier ones that are still on their way to the cache.
u32 Pipeline::order_access(PipelineState &state, const Operation &operation) const {
    const bool reads = operation.kind == Kind::Load || operation.traits & Reads;
    const bool writes = operation.kind == Kind::Store || operation.traits & Writes;
    auto &[newest, older] = state.stores;
    u32 lost = 0;
    if (replay_cycles && (operation.traits & Releases || (state.fenced && (reads || writes))))
        lost += pass(state, state.cache_wait);
    if (reads) {
        for (PipelineState::Store &store : state.stores) {
            if (store.wait && store.place == place_of(operation)) {
                lost += pass(state, replay_cycles ? replay_cycles : store.wait);
                if (replay_cycles) {
                    empty_fetch_queue(state);
                    state.words_ahead -= static_cast<int>(words_of(state, operation));
                }
            }
            store.wait += replay_cycles && store.wait == 1; // the load has the cache's port
        }
    }
    if (replay_cycles && (reads || writes))
        state.cache_wait = store_to_load + 1;
    state.fenced |= operation.traits & Acquires && state.cache_wait;
    if (writes && store_to_load > 1) {
        older = replay_cycles ? newest : older;
        newest = {place_of(operation), store_to_load + reads};
    }
    for (PipelineState::Store &store : state.stores)
        if (replay_cycles && operation.destination && store.place >> 16 == operation.destination)
            store = {};
    return lost;
}

u32 Pipeline::issue(PipelineState &state, const Operation &operation) const {
    const Pipe pipe = pipe_of(operation.kind);
    u32 delay = state.issued == width || state.pipes_taken & pipe;
    u32 until_early = 0;
    for (unsigned source = 0; source < operation.sources.size(); ++source) {
        const u8 reg = operation.sources[source];
        const u32 wait = state.wait[reg];
        until_early = std::max(until_early, wait);
        const u32 needed = excess(wait, reads_late(operation, source) ? late_stages : 0);
        delay = std::max({delay, needed, static_cast<u32>(state.just_written >> reg & 1)});
    }
    if (has_scoreboard)
        delay = std::max(delay, state.scoreboard.delay(operation));
    if (write_hazards)
        delay = std::max<u32>(delay, state.wait[operation.destination]);
    if (divides(operation.kind))
        delay = std::max<u32>(delay, state.divider_wait[divider_of(operation.kind)]);
    const int words = static_cast<int>(words_of(state, operation));
    delay = std::max<i64>(delay, words - 1 - state.words_ahead);
    if (words == 2 && !state.in_sequence && !state.in_buffer) // a target that is split
        delay = std::max(delay, split_cycles);
    pass(state, delay);
    state.words_ahead -= words;
    state.in_buffer = split_cycles && operation.length == 2 && (words == 0 || state.in_buffer);
    delay += order_access(state, operation);
    state.in_sequence = fetch_bytes != 0;

    const bool starts = iterates(operation.kind);
    state.awaits = state.iterating && (starts || names(operation, state.iterated));
    state.slots_at_wait = state.awaits ? state.free_slots : 0;
    if (starts || state.awaits) {
        state.iterating = starts;
        state.iterated = starts ? operation.destination : 0;
        state.free_slots = 0;
    }

    ++state.issued;
    state.pipes_taken |= pipe;
    const bool overtakes = operation.kind == Kind::Alu && state.wait[operation.destination] > 1;
    const bool ran_late = until_early > delay || overtakes;
    u32 ready = result_cycles(operation) + (ran_late ? late_stages : 0);
    if (has_scoreboard)
        ready = state.scoreboard.issue(operation, ready);
    if (divides(operation.kind))
        state.divider_wait[divider_of(operation.kind)] = ready;
    if (operation.destination) {
        state.wait[operation.destination] = ready;
        state.just_written |= u64{1} << operation.destination;
    }
    return delay;
}

// Only a fetch queue can have a taken branch's target ready to issue beside it.
u32 Pipeline::redirect(PipelineState &state, Redirect redirect) const {
    state.awaits = state.slots_at_wait = 0;
    if (redirect == Redirect::None)
        return 0;
    const u32 cycles = pass(state, ends_cycle(redirect) + bubbles(redirect));
    state.in_sequence = false;
    if (redirect == Redirect::Decoded || has_scoreboard) // whose core knows no target sooner
        state.words_ahead -= queued_bubbles;
    if (redirect == Redirect::Mispredicted)
        empty_fetch_queue(state);
    return cycles;
}

u32 Pipeline::issue_alone(PipelineState &state, const Operation &operation) const {
    u32 delay = issue(state, operation);
    if (operation.flushes)
        delay += pass(state, state.scoreboard.backlog());
    pass(state, cycles_alone(operation));
    if (operation.flushes)
        empty_fetch_queue(state);
    return delay;
}

u32 Pipeline::cycles_alone(const Operation &operation) const {
    if (operation.flushes)
        return cycles_alone(operation.kind == Kind::Alone ? Kind::TlbFence : operation.kind);
    return cycles_alone(operation.kind == Kind::CsrWrite ? Kind::Alone : operation.kind);
}

u32 Pipeline::drain(PipelineState &state) const {
    u32 cycles = (state.issued > 0) + state.scoreboard.backlog();
    if (serialises)
        cycles = std::max<u32>(
            {cycles, std::ranges::max(state.wait), std::ranges::max(state.divider_wait)});
    state = {};
    return cycles;
}

u32 Pipeline::divide_cycles(u64 dividend, u64 divisor) const {
    return excess(__builtin_clzll(divisor | 1), __builtin_clzll(dividend | 1)) / divide_bits;
}

} // namespace teesim

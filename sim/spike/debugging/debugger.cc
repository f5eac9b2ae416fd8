#include "sim/spike/debugging/debugger.h"

#include <charconv>
#include <fstream>
#include <iostream>
#include <sstream>

#include "sim/spike/debugging/target.h"

namespace teesim {

namespace {

enum Signal : u8 {
    Interrupt = 2,
    Illegal = 4,
    Stop = 5,
    Killed = 9,
    Bus = 10,
    Segmentation = 11
}; // GDB's
constexpr const char *done = "OK", *refused = "E01";

std::string hex_number(u64 number) { return (std::ostringstream() << std::hex << number).str(); }
std::string hex_word(u64 word) { return hex_of({reinterpret_cast<char *>(&word), sizeof word}); }

// Takes one from the front of `text`, and the separator after it.
u64 take_number(std::string_view &text, u64 most_digits = 16) {
    u64 number = 0;
    const char *first = text.begin(), *limit = first + std::min(text.size(), most_digits);
    text.remove_prefix(std::from_chars(first, limit, number, 16).ptr - first);
    if (!text.empty() && !std::isxdigit(static_cast<u8>(text[0])))
        text.remove_prefix(1);
    return number;
}
std::string_view after(const std::string &packet, u64 length) {
    return std::string_view(packet).substr(std::min(length, packet.size()));
}

std::string content_of(const char *name) {
    return (std::ostringstream() << std::ifstream(name).rdbuf()).str();
}

} // namespace

Debugger::Debugger(const Settings &settings, Harts &harts)
    : harts(harts), firmware_offset(settings.debug.firmware_offset),
      gdb(std::make_unique<Connection>(settings.debug.listener)), selected(&harts.current->hart) {}

bool Debugger::wants(Range code) const {
    const auto next = breakpoints.lower_bound(code.base);
    const bool has_breakpoint = next != breakpoints.end() && code.holds(*next);
    return gdb && (stepping || interrupted || !watchpoints.empty() || has_breakpoint);
}

void Debugger::before(Hart &hart, const Step &step) {
    const u64 bit = u64{1} << hart.id;
    const bool has_stepped = stepping & std::exchange(begun, begun | bit) & bit;
    if (interrupted)
        stop(hart, Interrupt);
    else if (resumed & bit && (has_stepped || breakpoints.contains(step.pc)))
        stop(hart, Stop);
    if (resumed & bit && hart.core.pc == step.pc)
        if (const std::optional<std::string> hit = watchpoint_hit(hart, step))
            stop(hart, Stop, *hit);
}

// On RISC-V, GDB expects to hear of it before the access, and then steps over that itself.
std::optional<std::string> Debugger::watchpoint_hit(const Hart &hart, const Step &step) const {
    const bool is_atomic = field(step.bits, 6, 0) == OpcodeAtomic;
    const bool reads = is_atomic || step.op == Op::Load, writes = is_atomic || step.op == Op::Store;
    if (!reads && !writes)
        return std::nullopt;
    const u64 base = hart.core.x[is_atomic ? field(step.bits, 19, 15) : step.rs1()];
    const Range bytes{base + (is_atomic ? 0 : step.immediate), step.access_size()};
    for (const auto &[kind, address, size] : watchpoints)
        if (bytes.overlaps({address, size}) && (kind == Either || (kind == Write ? writes : reads)))
            return std::array{"watch:", "rwatch:", "awatch:"}[kind - Write] +
                   hex_number(std::max(address, bytes.base)) + ';';
    return std::nullopt;
}

void Debugger::trapping(Hart &hart, Trap trap) {
    constexpr u64 illegal = 2, breakpoint = 3, first_call = 8, last_call = 11;
    const u64 cause = trap.cause;
    if (!hart.in_monitor() || static_cast<i64>(cause) < 0 ||
        (cause >= first_call && cause <= last_call))
        return;
    const bool misaligned =
        cause == 0 || cause == Trap::misaligned_load || cause == Trap::misaligned_store;
    say("The monitor traps, with cause " + std::to_string(cause) + " and tval 0x" +
        hex_number(trap.value) + ".");
    stop(hart, cause == illegal      ? Illegal
               : cause == breakpoint ? Stop
               : misaligned          ? Bus
                                     : Segmentation);
}

void Debugger::listen() {
    if (gdb && awaits_stop && gdb->interrupts()) {
        interrupted = true;
        harts.translate_again();
    }
}

void Debugger::end(const std::string &ending, std::optional<u64> exit_code) {
    if (!exit_code) {
        say("The run ends here: " + ending + ".");
        stop(harts.current->hart, ending == "violation" ? Segmentation : Stop);
    }
    if (gdb)
        gdb->send(exit_code ? 'W' + hex_byte(*exit_code) : 'X' + hex_byte(Killed));
    gdb.reset();
}

void Debugger::say(const std::string &text) const {
    if (gdb && awaits_stop)
        gdb->send('O' + hex_of(text + '\n'));
}

void Debugger::stop(Hart &hart, u8 signal, const std::string &details) {
    if (!gdb)
        return;
    std::fflush(stdout);
    for (HartSlot &slot : harts.slots)
        slot.hart.settle_counters();
    selected = &hart;
    interrupted = false;
    begun = u64{1} << hart.id;
    last_stop = 'T' + hex_byte(signal) + "thread:" + hex_number(hart.id + 1) + ';' + details;
    if (std::exchange(awaits_stop, true))
        gdb->send(last_stop);
    std::optional<std::string> packet;
    while ((packet = gdb->receive()) && !resumes(*packet) && !packet->starts_with('D'))
        gdb->send(answer(*packet));
    if (packet && packet->starts_with('D'))
        gdb->send(done);
    if (!packet || packet->starts_with('D'))
        gdb.reset();
    harts.translate_again();
}

// As in "vCont;s:1;c", whose first action for each thread counts.
bool Debugger::resumes(std::string_view packet) {
    if (packet == "k" || packet.starts_with("vKill")) {
        std::cerr << "GDB killed the run\n";
        std::_Exit(1); // no exception can pass through host code
    }
    const std::string actions(packet == "c" || packet == "s" ? packet
                              : packet.starts_with("vCont;") ? packet.substr(6)
                                                             : "");
    resumed = stepping = 0;
    std::istringstream list(actions);
    for (std::string action; std::getline(list, action, ';');) {
        std::string_view thread = after(action, std::min(action.find(':'), action.size()) + 1);
        const Hart *only = hart_of(take_number(thread));
        const u64 others = (only ? u64{1} << only->id : ~u64{0}) & ~resumed;
        resumed |= others;
        stepping |= action.starts_with('s') || action.starts_with('S') ? others : 0;
    }
    return resumed;
}

std::string Debugger::answer(const std::string &packet) {
    std::string_view rest = after(packet, packet.starts_with('H') ? 2 : 1);
    const u64 number = take_number(rest);
    std::string words;
    switch (packet[0]) {
    case '?': return last_stop;
    case 'T': return hart_of(number) ? done : refused;
    case 'H':
        selected = packet.starts_with("Hg") && hart_of(number) ? hart_of(number) : selected;
        return done;
    case 'g':
        for (u64 index = 0; index <= pc_register; ++index)
            words += hex_word(read_register(*selected, index).value_or(0));
        return words;
    case 'p': {
        const std::optional<u64> value = read_register(*selected, number);
        return value ? hex_word(*value) : refused;
    }
    case 'P':
        return write_register(*selected, number, __builtin_bswap64(take_number(rest))) ? done
                                                                                       : refused;
    case 'm': return read_memory(packet);
    case 'M': return write_memory(packet);
    case 'Z':
    case 'z': return set_point(packet);
    default: return answer_query(packet);
    }
}

// An empty answer says that the packet is unknown.
std::string Debugger::answer_query(const std::string &packet) const {
    const auto part_of = [&](const std::string &whole) {
        std::string_view span = after(packet, packet.rfind(':') + 1);
        const u64 offset = std::min(take_number(span), whole.size()), length = take_number(span);
        return (length < whole.size() - offset ? 'm' : 'l') + whole.substr(offset, length);
    };
    if (packet.starts_with("qSupported"))
        return "qXfer:features:read+;qXfer:libraries:read+;qXfer:exec-file:read+;"
               "qXfer:threads:read+;vContSupported+;PacketSize=" +
               hex_number(Connection::longest_packet);
    if (packet.starts_with("qXfer:features:read"))
        return part_of(describe_registers(*selected));
    if (packet.starts_with("qXfer:libraries:read"))
        return part_of(content_of("gdb.libraries"));
    if (packet.starts_with("qXfer:exec-file:read"))
        return part_of(content_of("gdb.program"));
    if (packet.starts_with("qXfer:threads:read")) {
        std::string threads;
        for (const HartSlot &slot : harts.slots)
            threads += "<thread id='" + hex_number(slot.hart.id + 1) + "' name='hart " +
                       std::to_string(slot.hart.id) + "'/>";
        return part_of("<threads>" + threads + "</threads>");
    }
    if (const std::string offset = hex_number(firmware_offset); packet == "qOffsets")
        return "Text=" + offset + ";Data=" + offset + ";Bss=" + offset;
    if (packet == "qC")
        return "QC" + hex_number(selected->id + 1);
    if (packet.starts_with("qAttached")) // so that quitting lets the run go on
        return "1";
    return packet == "vCont?" ? "vCont;c;C;s;S" : "";
}

std::string Debugger::set_point(const std::string &packet) {
    std::string_view rest = after(packet, 1);
    const u64 kind = take_number(rest), address = take_number(rest), size = take_number(rest);
    const auto change = [&](auto &points, const auto &point) {
        if (packet[0] == 'Z')
            points.insert(point);
        else
            points.extract(point);
    };
    if (kind > Either)
        return "";
    if (kind <= Hardware)
        change(breakpoints, address);
    else
        change(watchpoints, Watchpoint{static_cast<Point>(kind), address, size});
    return done;
}

std::string Debugger::read_memory(const std::string &packet) const {
    std::string_view rest = after(packet, 1);
    const u64 address = take_number(rest);
    const u64 size = std::min<u64>(take_number(rest), Connection::longest_packet / 2);
    std::string bytes;
    for (std::optional<u64> at;
         bytes.size() < size && (at = physical_address(*selected, address + bytes.size()));)
        bytes += selected->ram.read<char>(*at);
    return bytes.empty() ? refused : hex_of(bytes);
}

std::string Debugger::write_memory(const std::string &packet) const {
    std::string_view rest = after(packet, 1);
    u64 address = take_number(rest);
    if (const u64 size = take_number(rest); size != rest.size() / 2)
        return refused;
    for (u64 left = rest.size() / 2; left > 0; --left) {
        const std::optional<u64> at = physical_address(*selected, address++);
        if (!at)
            return refused;
        *selected->ram.at(*at) = take_number(rest, 2);
    }
    return done;
}

Hart *Debugger::hart_of(u64 thread) const {
    return thread - 1 < harts.slots.size() ? &harts.slots[thread - 1].hart : nullptr;
}

} // namespace teesim

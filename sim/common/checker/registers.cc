#include "sim/common/checker/registers.h"

namespace teesim {

namespace {

constexpr unsigned sstatus = 0x100, medeleg = 0x302;
constexpr u64 status_fs = 3 << 13;
constexpr u64 single_precision_zero = ~low_bits(32);
constexpr u64 most_parked = 256; // of one number, with those of enclaves that have ended

struct NamedCsr {
    unsigned number;
    const char *name;
};
// Those that hold only a few switches are left out, since domains agree on them by chance.
constexpr std::array<NamedCsr, RegisterFile::count - RegisterFile::fcsr> csrs{{{0x003, "fcsr"},
                                                                               {0x105, "stvec"},
                                                                               {0x140, "sscratch"},
                                                                               {0x141, "sepc"},
                                                                               {0x142, "scause"},
                                                                               {0x143, "stval"},
                                                                               {0x180, "satp"}}};

std::string name_of(unsigned index) {
    if (index >= RegisterFile::fcsr)
        return csrs[index - RegisterFile::fcsr].name;
    return (index < RegisterFile::first_fp ? "x" : "f") + std::to_string(index % 32);
}

constexpr unsigned first_temporary = 5, first_argument = 10;

bool is_argument(unsigned index) { return index - first_argument < 8; }
bool is_result(unsigned index) { return index - first_argument < 2; }
bool is_blank(u64 value) { return value == 0 || value == single_precision_zero; }

// A monitor may give every new thread the same stack pointer, say. It has no cause to set the rest.
bool monitor_may_choose(unsigned index) {
    return index < first_temporary || is_argument(index) || index >= RegisterFile::fcsr;
}

// A domain that stays in user mode sees no supervisor CSR, and cannot switch floating point on.
// A guest has other CSRs in their place.
unsigned count_visible(const HartView &hart) {
    if (stays_in_user_mode(hart))
        return hart.csr(sstatus) & status_fs ? RegisterFile::first_supervisor
                                             : RegisterFile::first_fp;
    return hart.fetch_context().virtualised ? RegisterFile::first_supervisor : RegisterFile::count;
}

// How many of the values that a thread was parked with are back, less those that are not.
int likeness(const RegisterFile &parked, const RegisterFile &now) {
    int score = 0;
    for (unsigned index = 0; index < RegisterFile::count && parked.domain == now.domain; ++index)
        if (parked.values[index] && !is_result(index))
            score += parked.values[index] == now.values[index] ? 1 : -1;
    return score;
}

} // namespace

bool stays_in_user_mode(const HartView &hart) {
    const Context context = hart.fetch_context();
    return context.privilege == Privilege::User &&
           (!hart.csr(medeleg) || (hart.has_hypervisor() && !context.virtualised));
}

void RegisterFile::read(const HartView &hart) {
    hart.read_registers(std::span(values).first<fcsr>());
    for (unsigned index = fcsr; index < count; ++index)
        values[index] = hart.csr(csrs[index - fcsr].number);
}

std::optional<Violation> RegisterWatch::note_switch(const RegisterFile &left, Domain next,
                                                    const HartView &hart) {
    Files &leavers = parked[left.domain.id];
    if (leavers.size() == most_parked)
        leavers.pop_front();
    leavers.push_back(left);

    RegisterFile now{next};
    now.read(hart);
    Files &own = parked[next.id];
    const auto resumed =
        std::ranges::max_element(own, {}, [&now](const auto &file) { return likeness(file, now); });
    const bool fresh = resumed == own.end() || likeness(*resumed, now) <= 0;

    for (unsigned index = 0, visible = count_visible(hart); index < visible; ++index) {
        const u64 value = now.values[index];
        const auto had_it = [&](const RegisterFile &file) {
            return file.domain == next && file.values[index] == value;
        };
        if (is_blank(value) || (fresh ? is_argument(index) : is_result(index)) ||
            std::ranges::any_of(own, had_it))
            continue;
        if (const std::optional<Domain> owner = origin(now, index, left))
            return Violation{"register", next, *owner, value, name_of(index)};
    }
    if (!fresh)
        own.erase(resumed);
    return std::nullopt;
}

std::optional<Domain> RegisterWatch::origin(const RegisterFile &now, unsigned index,
                                            const RegisterFile &left) const {
    if (left.values[index] == now.values[index])
        return left.domain;
    if (!monitor_may_choose(index))
        for (const auto &[id, files] : parked)
            for (const RegisterFile &file : files)
                if (file.values[index] == now.values[index])
                    return file.domain;
    return std::nullopt;
}

} // namespace teesim

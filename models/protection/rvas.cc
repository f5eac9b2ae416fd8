#include "models/protection/rvas.h"

#include "firmware/include/teesim/rvas.h"

namespace teesim {

namespace {

constexpr std::array<u16, 3> first_csrs{RVAS_USER_RANGE, RVAS_SUPERVISOR_RANGE, RVAS_MACHINE_RANGE};
constexpr unsigned override_bits = RVAS_OVERRIDE_RANGES + 2 * 3;
constexpr u8 tweaked_flags = PteRead | PteWrite | PteExecute | PteUser | PteGlobal;
enum TypeBit : u8 { Encrypts = 1, SelectsFirst = 2, SelectsSecond = 4 };

bool is_enabled(u64 override) { return override >> RVAS_OVERRIDE_ENABLE & 1; }

u8 overridden(u8 natural, u64 override, unsigned shift, unsigned width) {
    const u64 mask = is_enabled(override) ? override >> (shift + width) & low_bits(width) : 0;
    return (natural & ~mask) | (override >> shift & mask);
}

} // namespace

Rvas::Rvas(const Settings &settings)
    : cpu_key(settings.rvas.cpu_key), line_size(settings.cache.line),
      address_mask(low_bits(settings.mmu.address_bits)) {}

Range Rvas::range(unsigned mode) const { return {modes[mode][RVAS_BASE], modes[mode][RVAS_SIZE]}; }

u8 Rvas::ranges_around(u64 address) const {
    u8 map = 0;
    for (unsigned mode = 0; mode < modes.size(); ++mode)
        map |= range(mode).holds(address) << mode;
    return map;
}

bool Rvas::ranges_are_uniform(Range page) const {
    for (unsigned mode = 0; mode < modes.size(); ++mode)
        if (const Range each = range(mode); each.size && each.overlaps(page) && !each.covers(page))
            return false;
    return true;
}

Tweak Rvas::tweak(Privilege privilege, Access access, u64 address, Translation found) const {
    const u64 override = access == Access::Load    ? load_override
                         : access == Access::Store ? store_override
                                                   : 0;
    // The ranges are of virtual addresses, which machine mode's own are not.
    const u8 ranges = overridden(privilege == Privilege::Machine ? 0 : ranges_around(address),
                                 override, RVAS_OVERRIDE_RANGES, 3);
    const u8 mode = overridden(static_cast<u8>(privilege), override, RVAS_OVERRIDE_PRIVILEGE, 2);
    const u8 flags = overridden(found.flags, override, RVAS_OVERRIDE_LOW_PTE, 10) & tweaked_flags;
    const u8 type = overridden(found.type, override, RVAS_OVERRIDE_HIGH_PTE, 10);
    const bool is_monitors = type & Encrypts && mode == static_cast<u8>(Privilege::Machine);
    if (!ranges && (!is_monitors || found.address < (chip_end & -page_size)))
        return {};

    const u8 selects = type & (SelectsFirst | SelectsSecond);
    Tweak tweak{.ranges = ranges, .privilege = mode, .pte = static_cast<u8>(flags | selects << 5)};
    if (!ranges)
        return tweak;
    const Registers &chosen = modes[__builtin_ctz(ranges)];
    tweak.displacement = (address - chosen[RVAS_BASE] - found.address) & address_mask;
    if (selects)
        tweak.session = chosen[selects & SelectsFirst ? RVAS_SID0 : RVAS_SID1];
    if (selects == (SelectsFirst | SelectsSecond))
        tweak.session_top = chosen[RVAS_SID1];
    return tweak;
}

bool Rvas::initialises() const { return status & RVAS_INITIALISE && is_enabled(store_override); }

bool Rvas::overrides() const { return is_enabled(load_override) || is_enabled(store_override); }

bool Rvas::admits_dma(Range bytes, Access) const {
    return !(chip_end & RVAS_NO_DMA) || bytes.base >= (chip_end & -page_size);
}

std::vector<u16> Rvas::csrs() const {
    std::vector<u16> numbers{RVAS_LOAD_OVERRIDE, RVAS_STORE_OVERRIDE, RVAS_STATUS,
                             RVAS_CHIP_END,      RVAS_CPU_KEY,        RVAS_CPU_KEY + 1};
    for (const u16 first : first_csrs)
        for (unsigned index = 0; index < Registers{}.size(); ++index)
            numbers.push_back(first + index);
    return numbers;
}

u64 Rvas::read_csr(u16 number) const {
    for (unsigned mode = 0; mode < modes.size(); ++mode)
        if (const unsigned index = number - first_csrs[mode]; index < modes[mode].size())
            return modes[mode][index];
    switch (number) {
    case RVAS_LOAD_OVERRIDE: return load_override;
    case RVAS_STORE_OVERRIDE: return store_override;
    case RVAS_STATUS: return status;
    case RVAS_CHIP_END: return chip_end;
    case RVAS_CPU_KEY: return cpu_key;
    default: return ~cpu_key;
    }
}

void Rvas::write_csr(u16 number, u64 value) {
    for (unsigned mode = 0; mode < modes.size(); ++mode)
        if (const unsigned index = number - first_csrs[mode]; index < modes[mode].size())
            modes[mode][index] = index <= RVAS_SIZE ? value & -line_size : value;
    if (number == RVAS_LOAD_OVERRIDE || number == RVAS_STORE_OVERRIDE)
        (number == RVAS_LOAD_OVERRIDE ? load_override : store_override) =
            value & low_bits(override_bits);
    if (number == RVAS_STATUS)
        status = value & RVAS_INITIALISE;
    if (number == RVAS_CHIP_END)
        chip_end = value & (-page_size | RVAS_NO_DMA);
}

// The chip's end is left out, since a real chip has it wired.
u64 Rvas::storage_bits() const {
    const u64 range_bits = 2 * (64 - __builtin_ctzll(line_size)) + 2 * 64, key_bits = 128;
    return modes.size() * range_bits + 2 * override_bits + 1 + key_bits;
}

} // namespace teesim

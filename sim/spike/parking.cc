#include "sim/spike/parking.h"

#include "sim/spike/watchdog.h"

namespace teesim {

namespace {

constexpr unsigned mip = 0x344;
constexpr u64 cycles_and_instructions = 0b101; // in mcountinhibit

} // namespace

Parking::Surroundings Parking::surroundings() const {
    return {hart.core.csr(mip), hart.l1d.cache.surrendered, hart.protection_version};
}

// The time moves whether or not the hart looks, but a look at any counter brings mcycle and
// minstret up to date, and so shows here.
Parking::Probe Parking::probe() const {
    Counters registers = hart.core.registers();
    registers.erase("csr3073");
    return {registers, hart.counters(), hash_memory(hart), surroundings()};
}

void Parking::note_lap() {
    const Lap latest{hash_registers(hart), hart.instructions - instructions_before,
                     hart.clock.since(lap_began)};
    lap_began = hart.clock;
    instructions_before = hart.instructions;
    const bool hides_looks = !(~hart.core.inhibited_counters() & cycles_and_instructions);
    if (latest != std::exchange(lap, latest) || lap.clock.lost_to(Stall::Device) || hides_looks)
        return forget();
    if (++alike == next_probe) {
        probed = probe();
    } else if (alike > next_probe) {
        parked = probed == probe();
        next_probe *= 2;
    }
}

bool Parking::skip_laps() {
    if (parked && probed.surroundings != surroundings())
        forget();
    if (!parked)
        return false;
    const u64 length = lap.clock.now();
    const u64 laps =
        std::max<u64>(excess(hart.deadline + length - 1, hart.clock.now()) / length, 1);
    hart.clock.repeat(lap.clock, laps);
    hart.instructions += laps * lap.instructions;
    hart.timing->restart();
    return true;
}

void Parking::forget() {
    parked = false;
    alike = 0;
    next_probe = laps_before_probe;
}

} // namespace teesim

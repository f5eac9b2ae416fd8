// What a run can record beside its totals. None of them changes a cycle.
#pragma once

#include <unordered_map>

#include "sim/common/totals.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

// Every cycle, by the pc at which its stretch between two checkpoints began.
struct Profile {
    struct Cost {
        u64 cycles = 0, instructions = 0;
    };
    using ByPc = std::unordered_map<u64, Cost>;

    // `work` may pass checkpoints.
    template <typename Work> void charge(Hart &hart, Work work) {
        begin(hart);
        hart.on_checkpoint = [this, &hart] {
            end(hart);
            begin(hart);
        };
        work();
        hart.on_checkpoint = nullptr;
        end(hart);
    }

    std::map<std::pair<Owner, u64>, ByPc> costs; // by owner and domain

private:
    void begin(const Hart &hart) {
        const std::pair owner(hart.owners.current, hart.owners.domain);
        if (!latest || latest->first != owner)
            latest = &*costs.try_emplace(owner).first;
        current = &latest->second[hart.core.pc];
        current->cycles -= hart.clock.now();
        current->instructions -= hart.instructions;
    }
    void end(const Hart &hart) {
        current->cycles += hart.clock.now();
        current->instructions += hart.instructions;
    }

    decltype(costs)::value_type *latest = nullptr;
    Cost *current = nullptr;
};

struct Timeline {
    struct Entry {
        unsigned hart;
        u64 cycle, pc;
        Event event;
    };
    static constexpr u64 most_entries = 200'000;

    void add(const Hart &hart, Event event) {
        if (entries.size() < most_entries)
            entries.push_back({hart.id, hart.clock.now(), hart.core.pc, event});
        else
            ++dropped;
    }

    std::vector<Entry> entries;
    u64 dropped = 0;
    u64 start = 0, end = 0; // of the measurement
};

// The totals at even intervals. When there are too many, every other one goes.
class Samples {
public:
    // With an interval of 0 it takes none.
    explicit Samples(u64 interval) : interval(interval), due(interval ? 0 : ~u64{0}) {}

    u64 next_due() const { return due; }

    void add(const Totals &now) {
        constexpr u64 most_samples = 2000;
        taken.push_back(now);
        if (taken.size() > most_samples) {
            for (u64 index = 1; 2 * index < taken.size(); ++index)
                taken[index] = taken[2 * index];
            taken.resize(most_samples / 2 + 1);
            interval *= 2;
        }
        due = now.cycles + interval - (now.cycles - taken[0].cycles) % interval;
    }

    std::vector<Totals> taken;

private:
    u64 interval, due;
};

} // namespace teesim

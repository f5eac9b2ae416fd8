// What a run can record beside its totals. None of them changes a cycle.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "models/settings.h"
#include "sim/common/json.h"
#include "sim/common/owners.h"
#include "sim/common/totals.h"

namespace teesim {

// Every busy cycle, by the pc at which its stretch of instructions began.
struct Profile {
    struct Cost {
        u64 cycles = 0, instructions = 0;
    };
    using ByPc = std::unordered_map<u64, Cost>;

    Cost &at(const OwnerAccount &owners, u64 pc) {
        const std::pair owner(owners.current, owners.domain);
        if (!latest || latest->first != owner)
            latest = &*costs.try_emplace(owner).first;
        return latest->second[pc];
    }

    std::map<std::pair<Owner, u64>, ByPc> costs; // by owner and domain

private:
    decltype(costs)::value_type *latest = nullptr;
};

// Something for the timeline.
struct Event {
    enum Kind : u8 { Trap, Return, Sleep, Wake, Domain, Phase } kind;
    u64 first = 0, second = 0; // a trap's cause and value, a domain, or an enclave and its phase
};

struct Timeline {
    struct Entry {
        unsigned hart;
        u64 cycle, pc;
        Event event;
    };
    static constexpr u64 most_entries = 200'000;

    void add(Entry entry) {
        if (entries.size() < most_entries)
            entries.push_back(entry);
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

// They follow the span that the result reports.
class Recorders {
public:
    explicit Recorders(const Settings &settings);

    // Says whether they have just begun. The timeline then needs each hart's domain, and its sleep.
    bool follow(bool span_is_open, u64 now, const std::function<Totals()> &totals);
    void note(const Timeline::Entry &entry) {
        if (on && timeline)
            timeline->add(entry);
    }
    u64 next_due() const { return on ? samples.next_due() : ~u64{0}; }
    Members report() const;

    bool on = false;
    std::optional<Profile> profile;
    std::optional<Timeline> timeline;

private:
    Samples samples;
};

} // namespace teesim

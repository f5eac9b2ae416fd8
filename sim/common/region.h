// The region of interest: from the first time that one thing happens, to the next time that
// another does. Each is a mark, a pc or some console text.
#pragma once

#include <array>

#include "sim/common/console.h"
#include "sim/common/totals.h"

namespace teesim {

class Region {
public:
    explicit Region(const Settings &settings)
        : bounds{Bound(settings.roi.begin), Bound(settings.roi.end)}, stops(settings.roi.stop) {
        if (!bounds[0].given)
            snapshots.emplace_back();
    }

    bool wanted() const { return bounds[0].given || bounds[1].given; }
    bool begun() const { return !snapshots.empty(); }
    bool open() const { return snapshots.size() == 1; }
    bool ends_run() const { return stops && snapshots.size() == 2; }
    bool lacks_end() const { return open() && bounds[1].given; }
    std::array<u64, 2> watched_pcs() const { return {bounds[0].pc, bounds[1].pc}; }

    void note_mark(bool begins) {
        if (reached < bounds.size() && bounds[reached].mark && begins == (reached == 0))
            ++reached;
    }
    void note_pc(u64 pc) {
        if (reached < bounds.size() && bounds[reached].pc == pc)
            ++reached;
    }
    void note_character(char character) {
        if (reached == bounds.size())
            return;
        if (std::optional<TextWatch> &text = bounds[reached].text) {
            text->see(character);
            reached += text->seen();
        }
    }

    // A bound takes effect at the checkpoint that follows it.
    unsigned bounds_in_effect() const { return snapshots.size(); }
    bool awaits_totals() const { return snapshots.size() < reached; }
    void note_totals(const Totals &now) { snapshots.resize(reached, now); }

    Totals span(const Totals &end) const {
        return (snapshots.size() == 2 ? snapshots[1] : end).since(begun() ? snapshots[0] : end);
    }

    // Before it has begun.
    void transfer(auto &archive) {
        if (std::optional<TextWatch> &text = bounds[0].text)
            archive(*text);
    }

private:
    // Written as nothing, `mark`, `pc:NUMBER` or `text:TEXT`.
    struct Bound {
        explicit Bound(const std::string &written)
            : given(!written.empty()), mark(written == "mark") {
            if (written.starts_with("pc:"))
                pc = std::stoull(written.substr(3));
            if (written.starts_with("text:"))
                text.emplace(written.substr(5));
        }

        bool given, mark;
        u64 pc = 1; // no pc is odd
        std::optional<TextWatch> text;
    };

    std::array<Bound, 2> bounds;
    bool stops;
    unsigned reached = !bounds[0].given;
    std::vector<Totals> snapshots; // one for each bound reached
};

} // namespace teesim

#include "sim/spike/recorders/accesses.h"

namespace teesim {

namespace {

// The fast engine skips an access to a page that has settled. That is right for as long as the
// access would add nothing to the trace, so whatever changes that unsettles every page.
void unsettle(const Tlb &tlb) { tlb.on_unsettled({0, ~u64{0}}); }

u64 root_table(const Context &context) { return (context.satp & low_bits(44)) << page_shift; }

} // namespace

AccessRecorder::AccessRecorder(const Settings &settings, Harts &harts)
    : room(settings.trace.most_accesses), tlb_filters(settings.boot.keeps_tlb) {
    for (HartSlot &slot : harts.slots)
        slot.hart.mmu.on_allowed = [this, &hart = slot.hart](auto... access) {
            note_access(hart, access...);
        };
}

// An enclave's first memory is its pinned region.
void AccessRecorder::note_owner(Range memory, u64 owner) {
    constexpr Range numbered{0, page_size << 8 * sizeof(Page)};
    if (owner == MARK_HOST || owner > MARK_MAX_ENCLAVE || memory.base % page_size ||
        !numbered.covers(memory))
        return;
    streams.resize(std::max<u64>(streams.size(), owner + 1));
    if (Stream &stream = streams[owner]; stream.pinned.size)
        stream.add(memory);
    else
        stream.pinned = memory;
}

AccessRecorder::Page AccessRecorder::Stream::region_at(u64 address) const {
    const auto above = ends.upper_bound(address);
    if (above == ends.begin())
        return 0;
    const auto [start, end] = *std::prev(above);
    return address < end ? start >> page_shift : 0;
}

void AccessRecorder::Stream::add(Range memory) {
    const Page below = region_at(memory.base - 1);
    const u64 start = below ? u64{below} << page_shift : memory.base;
    u64 end = memory.base + memory.size;
    for (auto part = ends.lower_bound(start); part != ends.end() && part->first <= end;) {
        end = std::max(end, part->second);
        part = ends.erase(part);
    }
    ends[start] = end;
}

void AccessRecorder::note_access(Hart &hart, const Context &context, Access access, u64 address,
                                 VerdictSource source) {
    const u64 enclave = hart.owners.domain;
    if (stopped || enclave >= streams.size() || !streams[enclave].pinned.size)
        return;
    Stream &stream = streams[enclave];
    const Hart *previous = std::exchange(stream.hart, &hart);
    if (previous && previous != &hart && previous->owners.domain == enclave)
        stopped = "threads";
    if (!stream.pinned.holds(root_table(context)))
        stopped = "moved";

    const Page region = stream.region_at(address);
    if (!tlb_filters)
        source = VerdictSource::EveryTime;
    const Page code = source == VerdictSource::EveryTime ? region : 0;
    if (access == Access::Fetch && code != stream.code) {
        stream.code = code;
        stream.latest = 0;
        append(stream, code);
        unsettle(hart.mmu.itlb);
        unsettle(hart.mmu.dtlb);
    }
    if (source != VerdictSource::Kept && region && region != stream.code &&
        region != stream.latest) {
        stream.latest = region;
        append(stream, region);
        append(stream, stream.code); // for the next fetch, which then need not be seen
        unsettle(hart.mmu.dtlb);
    }
}

void AccessRecorder::append(Stream &stream, Page region) {
    if (!region || stopped)
        return;
    if (room-- == 0)
        stopped = "full";
    else
        stream.references.push_back(region);
}

std::vector<AccessTrace> AccessRecorder::traces() const {
    std::vector<AccessTrace> traces;
    for (u64 enclave = 0; enclave < streams.size(); ++enclave) {
        const Stream &stream = streams[enclave];
        if (!stream.pinned.size)
            continue;
        AccessTrace &trace = traces.emplace_back(enclave);
        std::map<u64, u32> numbers;
        for (const u64 page : stream.references) {
            const u64 start = u64{stream.region_at(page << page_shift)} << page_shift;
            const auto [entry, is_new] = numbers.try_emplace(start, numbers.size());
            if (is_new)
                trace.regions.push_back({start, stream.ends.at(start) - start});
            if (trace.references.empty() || trace.references.back() != entry->second)
                trace.references.push_back(entry->second);
        }
    }
    return traces;
}

} // namespace teesim

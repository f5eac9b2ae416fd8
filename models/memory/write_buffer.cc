#include "models/memory/write_buffer.h"

namespace teesim {

namespace {

// The clock stands at the instruction before. Three cycles after its own issue, a store commits,
// and a load that misses asks for its line.
constexpr u64 until_commit = 4, until_miss = 4;
// The way out to the bus, and from the acknowledgement back to the entry.
constexpr u64 request_cycles = 4;

// A write is of one aligned size. Bytes that make up no such size leave one at a time.
u8 after_one_write(u8 bytes) {
    for (const u8 whole : {0xff, 0x0f, 0xf0, 0x03, 0x0c, 0x30, 0xc0})
        if (bytes == whole)
            return 0;
    return bytes & (bytes - 1);
}

} // namespace

WriteBuffer::WriteBuffer(const Settings &settings, Send send)
    : send(std::move(send)), line_shift(__builtin_ctzll(settings.cache.line)),
      entries(settings.l1d.store_buffer), requests(settings.l1d.write_requests) {}

u32 WriteBuffer::store(Range bytes, u64 now) {
    u64 &place = queue[stores++ % queue.size()];
    const u64 commit = std::max(now + until_commit, place + 1);
    entered = std::max(commit, entered) + 1;
    Entry &entry = entry_for(bytes.base / word_size, entered);
    waiting += !entry.unsent;
    entry.unsent |= low_bits(std::min(bytes.size, word_size)) << bytes.base % word_size;
    entry.ready = std::max(entry.ready, entered + 1);
    place = entered;
    queued_until[bytes.base % page_size / word_size] = entered - 1;
    return commit - until_commit - now;
}

// Moves `cycle` on if the buffer is full.
WriteBuffer::Entry &WriteBuffer::entry_for(u64 word, u64 &cycle) {
    while (send_by(cycle)) {
    }
    for (;;) {
        Entry *first_free = nullptr;
        for (Entry &entry : entries) {
            if (entry.word == word)
                return entry;
            if (!entry.unsent && (!first_free || entry.ready < first_free->ready))
                first_free = &entry;
        }
        if (!send_by(first_free ? first_free->ready : ~u64{0})) {
            cycle = std::max(cycle, first_free->ready);
            first_free->word = word;
            return *first_free;
        }
    }
}

// Sends the next write, unless that leaves after `cycle`. The entries take turns.
bool WriteBuffer::send_by(u64 cycle) {
    const Write &latest = write(sent - 1);
    const u64 earliest = std::max(write(sent - requests).done, latest.start + 1);
    if (!waiting || earliest > cycle)
        return false;
    u64 start = ~u64{0};
    unsigned chosen = 0;
    for (unsigned index = turn, left = waiting; left && start != earliest;) {
        index = index + 1 == entries.size() ? 0 : index + 1;
        if (!entries[index].unsent)
            continue;
        --left;
        if (entries[index].ready < start) {
            start = std::max(earliest, entries[index].ready);
            chosen = index;
        }
    }
    if (start > cycle)
        return false;

    Entry &entry = entries[turn = chosen];
    const Line line = entry.word * word_size >> line_shift;
    entry.ready = std::max(latest.done, send(line, start) + request_cycles);
    write(sent++) = {line, start, entry.ready};
    entry.unsent = after_one_write(entry.unsent);
    waiting -= !entry.unsent;
    return true;
}

u64 WriteBuffer::may_miss_at(Line line, u64 now) {
    while (send_by(now + until_miss)) {
    }
    const u64 asked = now + until_miss;
    u64 start = asked;
    for (u64 number = sent - 1;
         write(number).done > asked && sent - number + requests < writes.size(); --number) {
        const Write &each = write(number);
        if (each.start > asked)
            continue;
        // The bus has its answer a little before the buffer does.
        start = std::max(start, excess(write(number + 1 - requests).done, request_cycles - 1));
        if (each.line == line)
            start = std::max(start, each.done);
    }
    return start - until_miss;
}

u64 WriteBuffer::drain() {
    while (send_by(~u64{0})) {
    }
    return write(sent - 1).done;
}

} // namespace teesim

// The bench's side of one AXI port. It takes each request at once, and answers in order.
#pragma once

#include <deque>

#include "sim/rtl/board.h"
#include "sim/rtl/signals.h"

namespace teesim {

class Port {
public:
    explicit Port(Board &board) : board(board) {}

    // `response` is what the core sees in the cycle `now`, and becomes what it sees in the next.
    void serve(const AxiRequest &request, AxiResponse &response, u64 now) {
        if (request.read.valid) {
            Burst &burst = reads.emplace_back(request.read);
            burst.due = board.begin_read(burst.span);
        }
        if (request.write.valid)
            writes.emplace_back(request.write);
        if (request.data_valid)
            beats.push_back({request.data, request.strobes});
        while (!writes.empty() && !beats.empty())
            write_beat();

        response.read_valid &= !request.read_ready;
        if (!response.read_valid && is_due(reads, now + 1))
            read_beat(response);
        response.write_valid &= !request.write_ready;
        if (!response.write_valid && is_due(written, now + 1)) {
            response.write_valid = true;
            response.write_id = written.front().id;
            response.write_error = written.front().failed;
            written.pop_front();
        }
    }

    bool is_idle() const { return reads.empty() && writes.empty() && written.empty(); }

private:
    struct Burst {
        explicit Burst(const AxiAddress &asked)
            : id(asked.id), step(u64{1} << asked.size),
              span{asked.address, (asked.length + 1) * step} {}

        u64 take_address() { return span.base + std::exchange(done, done + step); }
        bool is_over() const { return done == span.size; }

        u64 id, step;
        Range span;
        u64 done = 0, due = 0;
        bool failed = false;
    };
    struct Beat {
        u64 data, strobes;
    };

    static bool is_due(const std::deque<Burst> &queue, u64 cycle) {
        return !queue.empty() && queue.front().due <= cycle;
    }

    void read_beat(AxiResponse &response) {
        Burst &burst = reads.front();
        const std::optional<u64> data = board.read(burst.take_address());
        response.read_valid = true;
        response.read_id = burst.id;
        response.data = data.value_or(0);
        response.read_error = !data;
        response.last = burst.is_over();
        if (response.last)
            reads.pop_front();
    }

    void write_beat() {
        Burst &burst = writes.front();
        burst.failed |=
            !board.write(burst.take_address(), beats.front().data, beats.front().strobes);
        beats.pop_front();
        if (burst.is_over()) {
            burst.due = board.end_write(burst.span);
            written.push_back(burst);
            writes.pop_front();
        }
    }

    Board &board;
    std::deque<Burst> reads, writes, written;
    std::deque<Beat> beats;
};

} // namespace teesim

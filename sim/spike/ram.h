// Guest RAM, which costs the host only the pages that are touched.
#pragma once

#include <cstring>
#include <sys/mman.h>
#include <system_error>

#include "models/types.h"

namespace teesim {

// `size` is not 0.
inline bool all_zero(const u8 *bytes, u64 size) {
    return *bytes == 0 && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

// Zero-filled memory that the host commits page by page.
template <typename Element> class LazyArray {
public:
    explicit LazyArray(u64 count, int protection = PROT_READ | PROT_WRITE)
        : bytes(count * sizeof(Element)) {
        constexpr int lazily = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): translated code is patched live
        void *start = mmap(nullptr, bytes, protection, lazily, -1, 0);
        if (start == MAP_FAILED)
            throw std::system_error(errno, std::generic_category(), "cannot reserve memory");
        // Huge pages would commit 2 MiB for one touched byte.
        madvise(start, bytes, MADV_NOHUGEPAGE);
        elements = static_cast<Element *>(start);
    }
    ~LazyArray() { munmap(elements, bytes); }
    LazyArray(const LazyArray &) = delete;
    LazyArray &operator=(const LazyArray &) = delete;

    Element &operator[](u64 index) const { return elements[index]; }

private:
    u64 bytes;
    Element *elements;
};

class Ram {
public:
    explicit Ram(Range range) : range(range), bytes(range.size) {}

    // The address must be in `range`.
    u8 *at(u64 address) const { return &bytes[address - range.base]; }

    template <typename Value> Value read(u64 address) const {
        Value value;
        std::memcpy(&value, at(address), sizeof value);
        return value;
    }
    void write(u64 address, u64 value) { std::memcpy(at(address), &value, sizeof value); }

    // Hands `span` back to the host if it is whole pages of zeroes, as which it will still read.
    void release_if_zero(Range span) {
        if (!span.size || (span.base | span.size) % page_size || !range.covers(span))
            return;
        u8 *start = at(span.base);
        if (all_zero(start, span.size))
            madvise(start, span.size, MADV_DONTNEED);
    }

    const Range range;

private:
    LazyArray<u8> bytes;
};

} // namespace teesim

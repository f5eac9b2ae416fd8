// Zero-filled memory that the host commits page by page.
#pragma once

#include <sys/mman.h>
#include <system_error>

#include "models/support/types.h"

namespace teesim {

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

    // For one that is filled from its start, and is read too widely for the host's TLB.
    void prefer_huge_pages() { madvise(elements, bytes, MADV_HUGEPAGE); }

    Element &operator[](u64 index) const {
#ifdef __SANITIZE_ADDRESS__ // which does not see the bounds of a mapping
        if (index >= bytes / sizeof(Element))
            throw std::out_of_range("an index past the end of a lazy array");
#endif
        return elements[index];
    }

private:
    u64 bytes;
    Element *elements;
};

} // namespace teesim

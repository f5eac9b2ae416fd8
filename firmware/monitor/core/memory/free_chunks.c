#include "monitor/core/memory/free_chunks.h"

#include "monitor/core/design.h"
#include "monitor/core/pool.h"
#include "teesim/marks.h"

static u64 words;
static u64 *bits;    /* one for each chunk */
static u64 *summary; /* one for each word of `bits`, set if that has any */

void free_chunks_init(u64 count) {
    mark_free_memory(POOL_BASE, count * pool.chunk_size, MARK_NOBODY);
    words = align_up(count, 64) / 64;
    bits = allocate_table(words, sizeof *bits);
    summary = allocate_table(words / 64 + 1, sizeof *summary);
    for (u64 word = 0; word < words; word++) {
        bits[word] = ~0UL >> (64 - min(count - 64 * word, 64));
        summary[word / 64] |= 1UL << word % 64;
    }
}

static void set_bit(u64 *set, u64 index, bool value) {
    set[index / 64] = (set[index / 64] & ~(1UL << index % 64)) | (u64)value << index % 64;
}

void set_free(u64 chunk, bool free) {
    set_bit(bits, chunk, free);
    set_bit(summary, chunk / 64, bits[chunk / 64]);
}

static u64 bits_from(u64 chunk) { return chunk / 64 < words ? bits[chunk / 64] >> chunk % 64 : 0; }

bool is_free(u64 chunk) { return bits_from(chunk) & 1; }

u64 next_free(u64 chunk) {
    if (bits_from(chunk))
        return chunk + __builtin_ctzl(bits_from(chunk));
    for (u64 word = chunk / 64 + 1; word < words; word = align_down(word, 64) + 64) {
        u64 later = summary[word / 64] >> word % 64;
        if (later) {
            word += __builtin_ctzl(later);
            return 64 * word + __builtin_ctzl(bits[word]);
        }
    }
    return NO_CHUNK;
}

u64 next_free_run(struct run run, u64 from, u64 end) {
    for (u64 first = next_free(from);;) {
        first += (run.remainder + run.alignment - first % run.alignment) % run.alignment;
        if (first + run.count > end)
            return NO_CHUNK;
        u64 found = 0;
        while (found < run.count && is_free(first + found))
            found++;
        if (found == run.count)
            return first;
        first = next_free(first + found);
    }
}

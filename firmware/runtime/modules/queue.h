/* A queue of bytes, for the modules that have pipes and sockets. */
#pragma once

#include "runtime/heap.h"

struct queue {
    struct queue_page {
        struct queue_page *next;
        u32 start, end;
        u8 bytes[PAGE_SIZE - 16];
    } *first, *last;
    u64 size;
};

static inline void queue_add(struct queue *queue, const void *bytes, u64 size) {
    for (u64 done = 0, piece; done < size; done += piece) {
        struct queue_page *page = queue->last;
        if (!queue->first || page->end == sizeof page->bytes) {
            page = allocate_uncleared(sizeof *page);
            page->next = NULL;
            page->start = page->end = 0;
            *(queue->first ? &queue->last->next : &queue->first) = page;
            queue->last = page;
        }
        piece = min(size - done, sizeof page->bytes - page->end);
        memcpy(page->bytes + page->end, (const u8 *)bytes + done, piece);
        page->end += piece;
    }
    queue->size += size;
}

/* Gives how many there were. */
static inline u64 queue_peek(const struct queue *queue, void *bytes, u64 size) {
    u64 done = 0;
    for (const struct queue_page *page = queue->first; page && done < size; page = page->next) {
        u64 piece = min(size - done, page->end - page->start);
        memcpy((u8 *)bytes + done, page->bytes + page->start, piece);
        done += piece;
    }
    return done;
}

static inline u64 queue_drop(struct queue *queue, u64 size) {
    queue->size -= size;
    for (u64 left = size, piece; left; left -= piece) {
        struct queue_page *page = queue->first;
        piece = min(left, page->end - page->start);
        page->start += piece;
        if (page->start == page->end) {
            queue->first = page->next;
            release(page, sizeof *page);
        }
    }
    return size;
}

static inline u64 queue_take(struct queue *queue, void *bytes, u64 size) {
    return queue_drop(queue, queue_peek(queue, bytes, size));
}

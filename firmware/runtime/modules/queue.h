/* A queue of bytes, for sockets and terminals. */
#pragma once

#include "runtime/files/transfer.h"

struct queue {
    struct queue_page {
        struct queue_page *next;
        u32 start, end;
        u8 bytes[PAGE_SIZE - 16];
    } *first, *last;
    u64 size;
};

/* What `transfer` writes. Gives 0 or a negated errno. */
static inline long queue_copy_in(struct queue *queue, struct transfer *transfer, u64 size) {
    for (u64 piece; size; size -= piece) {
        struct queue_page *page = queue->last;
        if (!queue->first || page->end == sizeof page->bytes) {
            page = allocate_uncleared(sizeof *page);
            page->next = NULL;
            page->start = page->end = 0;
            *(queue->first ? &queue->last->next : &queue->first) = page;
            queue->last = page;
        }
        piece = min(size, sizeof page->bytes - page->end);
        TRY(transfer_copy(transfer, page->bytes + page->end, piece));
        page->end += piece;
        queue->size += piece;
    }
    return 0;
}

static inline void queue_add(struct queue *queue, const void *bytes, u64 size) {
    struct transfer transfer = {.writing = true, .own_memory = true};
    transfer_use_buffer(&transfer, (u64)bytes, size);
    queue_copy_in(queue, &transfer, size);
}

/* Bytes that it has, and keeps. Gives 0, or -EFAULT with nothing counted. */
static inline long queue_copy_out(struct queue *queue, u64 offset, struct transfer *transfer,
                                  u64 size) {
    u64 before = transfer->done;
    for (struct queue_page *page = queue->first; size; page = page->next) {
        u64 skipped = min(offset, page->end - page->start);
        u64 piece = min(size, page->end - page->start - skipped);
        if (transfer_copy(transfer, page->bytes + page->start + skipped, piece)) {
            transfer->done = before;
            return -EFAULT;
        }
        offset -= skipped;
        size -= piece;
    }
    return 0;
}

static inline u64 queue_drop(struct queue *queue, u64 size) {
    queue->size -= size;
    u64 left = size;
    for (struct queue_page *page; (page = queue->first);) {
        u64 piece = min(left, page->end - page->start);
        page->start += piece;
        left -= piece;
        if (page->start < page->end)
            break;
        queue->first = page->next;
        release(page, sizeof *page);
    }
    return size;
}

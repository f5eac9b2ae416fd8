#include "runtime/modules/comm/links.h"
#include "runtime/modules/comm/message.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define MESSAGE ((void *)COMM_MESSAGE)
static_assert(COMM_MESSAGE >= SPACE_END);

u64 page_for(u64 memory_size) {
    return launch.megapages && memory_size >= MEGAPAGE_SIZE ? MEGAPAGE_SIZE : PAGE_SIZE;
}

/* Maps the part of `memory` that holds bytes of the message from `offset` on. */
static void map_part(u64 start, u64 offset, struct mapping memory) {
    u64 page = page_for(memory.size);
    for (u64 done = 0; done < min(memory.size, terms.size - offset); done += page)
        if (!port_map(cpu->space, start + offset + done,
                      (struct mapping){memory.frame + done, page}, PROT_READ | PROT_WRITE))
            out_of_tables();
}

#define each_chunk(offset)                                                                         \
    for (u64 offset = 0; (offset) < terms.size; (offset) += enclave.chunk_size)

static long open_private(bool) {
    each_chunk(offset) {
        u64 chunk = monitor_call(CALL_ALLOCATE).value;
        if (!chunk)
            out_of_memory();
        map_part(COMM_MESSAGE, offset, (struct mapping){chunk, enclave.chunk_size});
    }
    zero_pages(COMM_MESSAGE, align_up(terms.size, PAGE_SIZE));
    return 0;
}

/* Through the host's buffer: the sender copies into it, and the receiver out. */

static long open_buffer(bool creates) {
    struct mapping buffer = unpacked_mapping(monitor_call(CALL_BUFFER).value);
    if (buffer.size < terms.size)
        return -ENOSPC;
    map_part(HOST_BUFFER, 0, buffer);
    return open_private(creates);
}

static long copy(void *to, const void *from) {
    as(ACTIVITY_COPY, memcpy(to, from, terms.size));
    return 0;
}

static long fill_buffer(void) { return copy((void *)HOST_BUFFER, MESSAGE); }
static long give_buffer(u64 peer) { return enclave_of(peer) == enclave.id ? 0 : fill_buffer(); }
static long take_buffer(u64) { return copy(MESSAGE, (const void *)HOST_BUFFER); }

const struct route by_buffer = {
    .open = open_buffer, .give = give_buffer, .publish = fill_buffer, .take = take_buffer};

/* Through a channel: the monitor copies into the receiver's ring, and the receiver out. */

static long put_message(u64 peer) { return as(ACTIVITY_COPY, link_put(peer, MESSAGE, terms.size)); }

static long take_message(u64 peer) {
    return as(ACTIVITY_COPY, link_take(peer, MESSAGE, terms.size));
}

const struct route by_channel = {.open = open_private, .follow = put_message, .take = take_message};

/* By a change of owner, in whole chunks. Only the party that holds them has anything mapped. */

static u64 *chunks; /* their addresses, from when they are unmapped until they are mapped again */

static u64 chunk_count(void) {
    return align_up(terms.size, enclave.chunk_size) / enclave.chunk_size;
}

static long open_chunks(bool creates) {
    chunks = allocate(chunk_count() * sizeof *chunks);
    return creates ? open_private(creates) : 0;
}

static long give_chunks(u64 peer) {
    if (enclave_of(peer) == enclave.id)
        return 0;
    mark_begin(ACTIVITY_MAPPING);
    each_chunk(offset) {
        chunks[offset / enclave.chunk_size] = physical_address(COMM_MESSAGE + offset);
    }
    for (u64 offset = 0; offset < terms.size; offset += page_for(enclave.chunk_size))
        port_unmap(cpu->space, COMM_MESSAGE + offset);
    mark_end();
    for (u64 first = 0, end = 1; first < chunk_count(); first = end++) {
        while (end < chunk_count() && chunks[end] == chunks[end - 1] + enclave.chunk_size)
            end++;
        u64 size = (end - first) * enclave.chunk_size;
        if (as(ACTIVITY_PROTECTION,
               monitor_call(CALL_TRANSFER, enclave_of(peer), chunks[first], size).error))
            return -EPERM;
    }
    return 0;
}

static long name_chunks(u64 peer) {
    return as(ACTIVITY_SWITCH, link_put(peer, chunks, chunk_count() * sizeof *chunks));
}

static long take_chunks(u64 peer) {
    TRY(as(ACTIVITY_SWITCH, link_take(peer, chunks, chunk_count() * sizeof *chunks)));
    mark_begin(ACTIVITY_MAPPING);
    each_chunk(offset) {
        map_part(COMM_MESSAGE, offset,
                 (struct mapping){chunks[offset / enclave.chunk_size], enclave.chunk_size});
    }
    mark_end();
    return 0;
}

const struct route by_chunks = {
    .open = open_chunks, .give = give_chunks, .follow = name_chunks, .take = take_chunks};

/* In a segment, where the monitor changes the rights: in registers, or page by page. */

static u64 segment;

static long segment_from(struct sbi_result found) {
    return !found.error                       ? (long)found.value
           : found.error == SBI_NOT_SUPPORTED ? -EOPNOTSUPP
                                              : -EPERM;
}

static long attach_segment(void) {
    long found = TRY(segment_from(monitor_call(CALL_SEGMENT_FIND, terms.key)));
    return monitor_call(CALL_SEGMENT_ATTACH, found).error ? -EPERM : found;
}

static long open_segment(bool creates) {
    bool remapped = terms.mechanism == COMM_REMAP;
    segment = TRY(
        creates ? segment_from(monitor_call(CALL_SEGMENT_CREATE, terms.key, terms.size, remapped))
                : attach_segment());
    u64 page = remapped ? PAGE_SIZE : page_for(enclave.chunk_size);
    struct sbi_result mapped =
        monitor_call(CALL_SEGMENT_MAP, segment, COMM_MESSAGE, page, cpu->space);
    if (mapped.error)
        out_of_tables();
    if (!remapped && !port_lookup(cpu->space, COMM_MESSAGE).frame) /* the tables are its own */
        map_part(COMM_MESSAGE, 0, (struct mapping){mapped.value, align_up(terms.size, page)});
    if (creates)
        zero_pages(COMM_MESSAGE, align_up(terms.size, PAGE_SIZE));
    return 0;
}

static long change_rights(enum call call, u64 name) {
    long error =
        as(ACTIVITY_PROTECTION, monitor_call(call, segment, name, PROT_READ | PROT_WRITE).error);
    return error ? -EPERM : 0;
}

static long give_segment(u64 peer) { return change_rights(CALL_SEGMENT_TRANSFER, peer); }
static long share_segment(void) { return change_rights(CALL_SEGMENT_SHARE, 0); }

const struct route by_segment = {
    .open = open_segment, .give = give_segment, .publish = share_segment};

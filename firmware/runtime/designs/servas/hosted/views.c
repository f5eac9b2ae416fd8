/* Under RVAS a frame opens to one view at a time. This table of them, and the address spaces'
 * trees, do the work of the paper's bitmap. No address of a process is prepared while a frame still
 * opens to it, so the host has no older page to put back. */
#include "runtime/ports/views.h"
#include "runtime/designs/servas/hosted/hosted.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define TABLE ((struct entry *)(RUNTIME_BASE + (1UL << 35)))

/* For each 4 KiB of the window. */
struct entry {
    u64 physical, link;
    u64 view; /* 0 if it has none */
};

struct sharing sharing;

static u64 table_end = (u64)TABLE, window_end = HEAP_WINDOW;

static struct entry *entry_of(u64 frame) { return &TABLE[(frame - HEAP_WINDOW) / PAGE_SIZE]; }
static u64 window_view(u64 frame) { return view_of(frame, RVAS_ENCLAVE, PROT_WRITE); }

/* It has chunks of its own, since the heap cannot work without it. */
static void extend_table(void) {
    static u64 chunk;
    u64 offset = (table_end - (u64)TABLE) % enclave.chunk_size;
    chunk = offset ? chunk : monitor_call(CALL_ALLOCATE).value;
    if (!chunk)
        out_of_memory();
    while (!port_map(0, table_end, (struct mapping){chunk + offset, PAGE_SIZE}, PROT_WRITE))
        reclaim_tables();
    table_end += PAGE_SIZE;
}

void views_add_chunk(u64 frame, u64 physical) {
    window_end = frame + enclave.chunk_size;
    while (table_end < (u64)entry_of(window_end))
        extend_table();
    for (u64 offset = 0; offset < enclave.chunk_size; offset += PAGE_SIZE)
        entry_of(frame + offset)->physical = physical + offset;
}

u64 *views_link(u64 frame) { return &entry_of(frame)->link; }

/* How much from `frame` on one call can serve: it has no view, or views that follow each other. */
static u64 run_from(u64 frame, u64 most) {
    const struct entry *first = entry_of(frame), *next = first + 1;
    u64 size = PAGE_SIZE;
    for (; size < min(most, MEGAPAGE_SIZE); size += PAGE_SIZE, next++)
        if (next->physical != first->physical + size ||
            next->view != (first->view ? first->view + size : 0))
            break;
    return size;
}

#define each_run(run, length, frame, size)                                                         \
    for (u64 run = (frame), end = (frame) + (size), (length) = run_from(run, size); (run) < end;   \
         (run) += (length), (length) = run_from(run, end - (run)))

static void hide(u64 frame, u64 size) {
    const struct entry *entry = entry_of(frame);
    ask_host(request_for(ASK_HIDE, 0, page_in(entry->view), size), entry->physical);
}

/* Either view may be none. */
static void change_view(u64 frame, u64 size, u64 view) {
    const struct entry *entry = entry_of(frame);
    enum servas_function call = !entry->view ? SERVAS_EPREPARE
                                : view       ? SERVAS_EMOD
                                             : SERVAS_EDESTROY;
    if (monitor_call(call, entry->view ?: view, SERVAS_OFFERED(entry->physical), size, view).error)
        program_kill(SIGKILL, "the host has kept back or altered its page at 0x%lx",
                     page_in(entry->view));
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE)
        entry_of(frame + offset)->view = view ? view + offset : 0;
}

static void move(u64 frame, u64 size, u64 view) {
    each_run(run, length, frame, size) {
        u64 old = entry_of(run)->view, new = view ? view + (run - frame) : 0;
        if (old == new)
            continue;
        if (old)
            hide(run, length);
        change_view(run, length, new);
    }
}

void views_map(u64 space, u64 page, u64 frame, u64 size, u64 protection) {
    u64 view = view_of(page, RVAS_ENCLAVE, protection);
    move(frame, size, view);
    while (!host_maps(space, view, (struct mapping){entry_of(frame)->physical, size}))
        reclaim_tables();
}

void views_map_nothing(u64 space, u64 page) {
    host_maps(space, view_of(page, RVAS_ENCLAVE, 0), (struct mapping){POOL_BASE, MEGAPAGE_SIZE});
}

void views_end(u64 frame, u64 size) {
    each_run(run, length, frame, size) {
        if (entry_of(run)->view && entry_of(run)->view != window_view(run))
            change_view(run, length, 0);
    }
}

void views_to_window(u64 frame, u64 size) { move(frame, size, window_view(frame)); }

void views_clear(u64 frame, u64 size) { move(frame, size, 0); }

bool views_serve(u64 address, u64 access) {
    if (!within(address, 1, HEAP_WINDOW, window_end))
        return address < SPACE_END && current && current->space && !space_fault(address, access);
    views_map(0, page_in(address), page_in(address), PAGE_SIZE, PROT_WRITE);
    return true;
}

void views_reserve_kernel(void) {
    space_map((struct area){.start = KERNEL_START, .end = KERNEL_END, .never_writable = true});
}

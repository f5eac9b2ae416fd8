/* An enclave's life, and the frames that it gets. */
#include "host/designs/servas/apps.h"

#include "common/settings.h"
#include "host/designs/servas/frames.h"

static struct host_app apps[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

/* The slot of a key stays until its last user is destroyed. */
static struct shared {
    u64 key, size, base, chunks, users;
} shared[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static u64 shared_count;
static u32 locked; /* of those, and of lend_table()'s megapage */

struct host_app *host_app_of(u64 id) { return &apps[id]; }

static bool map_upper(struct host_app *app, u64 page, u64 frame, u64 type, u64 protection) {
    struct mapping to = {frame | type << FRAME_TYPE_SHIFT, PAGE_SIZE};
    return sv39_map(&app->tables, page, to, protection, true);
}

/* The runtime fills the pinned tables by design, and cannot know that an offer needs one. */
static bool lend_table(struct page_tables *tables) {
    static u64 next;
    os_lock(&locked);
    u64 table = next % MEGAPAGE_SIZE ? next : os_megapage();
    next = table ? table + PAGE_SIZE : 0;
    os_unlock(&locked);
    if (table) {
        *(u64 *)table = 0;
        tables->spare = table - tables->root;
    }
    return table;
}

static u64 offer(struct host_app *app, u64 base, u64 size) {
    u64 page = (base | size) % MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE;
    for (u64 frame = base; base && frame < base + size; frame += page)
        while (!sv39_map(&app->tables, SERVAS_OFFERED(frame), (struct mapping){frame, page},
                         PROT_WRITE, true))
            if (!lend_table(&app->tables))
                return 0;
    return base;
}

u64 give_chunk(struct host_app *app) {
    return offer(app, frames_take(&app->chunks, settings.memory.chunk), settings.memory.chunk);
}

static struct shared *shared_with(u64 key) {
    for (struct shared *each = shared; each < shared + shared_count; each++)
        if (each->key == key)
            return each;
    return NULL;
}

static struct shared *new_shared(u64 key, u64 size) {
    struct shared *data = &shared[shared_count];
    *data = (struct shared){.key = key, .size = size};
    data->base = frames_take(&data->chunks, size);
    shared_count += data->base != 0;
    return data->base ? data : NULL;
}

u64 give_shared(struct host_app *app, u64 key, u64 size) {
    if (app->shared || !size)
        return key == app->shared_key ? app->shared : 0;
    size = align_up(size, settings.memory.chunk);
    os_lock(&locked);
    struct shared *data = shared_with(key) ?: new_shared(key, size);
    if (data && data->size == size) {
        data->users++;
        app->shared_key = key;
        app->shared = data->base;
    }
    os_unlock(&locked);
    return offer(app, app->shared, size);
}

static void leave_shared(const struct host_app *app) {
    os_lock(&locked);
    struct shared *data = shared_with(app->shared_key);
    u64 unused = --data->users ? 0 : data->chunks;
    if (unused)
        *data = shared[--shared_count];
    os_unlock(&locked);
    frames_reclaim(unused);
    frames_free(unused);
}

/* The pinned region has the image's pages, then the page tables, and last the metadata. Gives where
 * that is, or 0. */
static u64 lay_out(struct host_app *app, u64 image, u64 image_size) {
    u64 size = align_up(settings.memory.pinned, settings.memory.chunk);
    u64 pinned = frames_take(&app->chunks, size), pages = settings.harts;
    u64 metadata = pinned + size - pages * PAGE_SIZE, code = shared_code_of(image, image_size);
    u64 shared_size = min(((const struct image_header *)image)->shared_size, RUNTIME_SIZE);
    if (!pinned)
        return 0;
    os_reach(pinned, size);
    sv39_init(&app->tables, pinned + RUNTIME_SIZE, metadata);
    for (u64 at = 0; at < shared_size; at += PAGE_SIZE)
        map_upper(app, RUNTIME_BASE + at, code + at, RVAS_SHARED_CODE, PROT_READ | PROT_EXEC);
    for (u64 at = shared_size; at < RUNTIME_SIZE; at += PAGE_SIZE) {
        map_upper(app, RUNTIME_BASE + at, pinned + at, RVAS_ENCLAVE, PROT_ALL);
        map_upper(app, SERVAS_OFFERED(pinned + at), pinned + at, RVAS_NORMAL, PROT_WRITE);
    }
    os_map_own(app, 0);
    *(struct ecreate *)metadata = (struct ecreate){sv39_satp(&app->tables), pages, pinned, size};
    return metadata;
}

struct sbi_result host_app_create(u64 image, u64 image_size, u64 input, u64 input_size) {
    struct host_app app = {};
    struct sbi_result made = os_monitor_call(CALL_CREATE, image, image_size, input, input_size,
                                             lay_out(&app, image, image_size));
    app.id = made.value;
    if (made.error) {
        frames_reclaim(app.chunks);
        frames_free(app.chunks);
    } else {
        apps[app.id] = app;
    }
    return made;
}

/* Another may have its number as soon as the monitor has let go of it. */
void host_app_destroy(u64 id) {
    u64 chunks = apps[id].chunks;
    swap_end(&apps[id]);
    if (apps[id].shared)
        leave_shared(&apps[id]);
    frames_reclaim(chunks);
    if (!os_monitor_call(CALL_DESTROY, id).error)
        frames_free(chunks);
}

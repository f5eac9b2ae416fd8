/* Starts an ELF program, and its interpreter if it has one, as Linux would. */
#include "common/layout.h"
#include "runtime/loading/modules.h"
#include "runtime/ports/views.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define FIRST_STACK_SIZE 0x20000UL /* beyond the strings */
#define LEAST_STACK_ROOM (128UL << 20)

enum {
    ET_EXEC = 2,
    ET_DYN = 3,
    EM_RISCV = 243,
    PT_LOAD = 1,
    PT_INTERP = 3,
    PT_GNU_STACK = 0x6474e551
};
enum auxiliary {
    AT_NULL = 0,
    AT_PHDR = 3,
    AT_PHENT = 4,
    AT_PHNUM = 5,
    AT_PAGESZ = 6,
    AT_BASE = 7,
    AT_FLAGS = 8,
    AT_ENTRY = 9,
    AT_UID = 11,
    AT_EUID = 12,
    AT_GID = 13,
    AT_EGID = 14,
    AT_HWCAP = 16,
    AT_CLKTCK = 17,
    AT_SECURE = 23,
    AT_RANDOM = 25,
    AT_EXECFN = 31,
};

struct segment {
    u32 type, flags;
    u64 offset, address, physical, file_size, memory_size, alignment;
};

struct image {
    struct object *file;
    struct {
        u8 identity[16];
        u16 type, machine;
        u32 version;
        u64 entry, segments_offset, sections_offset;
        u32 flags;
        u16 header_size, segment_size, segment_count;
    } header;
    struct segment segments[MAX_SEGMENTS], *end; /* those that are to be loaded */
    struct extent interpreter;
    u64 base, size;
    bool runs_stack;
};

#define each_segment(image)                                                                        \
    for (const struct segment *segment = (image)->segments; segment < (image)->end; segment++)

static long read_image(struct image *image, struct object *file) {
    *image = (struct image){.file = file, .end = image->segments};
    object_read(file, 0, &image->header, sizeof image->header);
    if (memcmp(image->header.identity, "\177ELF\2\1", 6) != 0 ||
        image->header.machine != EM_RISCV ||
        (image->header.type != ET_EXEC && image->header.type != ET_DYN) ||
        image->header.segment_count > MAX_SEGMENTS)
        return -ENOEXEC;
    for (unsigned index = 0; index < image->header.segment_count; index++) {
        struct segment segment = {0};
        object_read(file, image->header.segments_offset + index * sizeof segment, &segment,
                    sizeof segment);
        if (segment.type == PT_INTERP)
            image->interpreter = (struct extent){segment.offset, segment.file_size};
        if (segment.type == PT_GNU_STACK)
            image->runs_stack = segment.flags & 1;
        if (segment.type != PT_LOAD || !segment.memory_size)
            continue;
        if (segment.file_size > segment.memory_size ||
            !within(segment.offset, segment.file_size, 0, file->size) ||
            !within(segment.address, segment.memory_size, 0, SEGMENTS_END))
            return -ENOEXEC;
        *image->end++ = segment;
        image->size = max(image->size, align_up(segment.address + segment.memory_size, PAGE_SIZE));
    }
    return image->size ? 0 : -ENOEXEC;
}

static u64 first_page(const struct image *image, const struct segment *segment) {
    return align_down(image->base + segment->address, PAGE_SIZE);
}

static u64 end_page(const struct image *image, const struct segment *segment) {
    return align_up(image->base + segment->address + segment->memory_size, PAGE_SIZE);
}

static u64 protection_of(const struct segment *segment) {
    return (segment->flags & 4 ? PROT_READ : 0) | (segment->flags & 2 ? PROT_WRITE : 0) |
           (segment->flags & 1 ? PROT_EXEC : 0);
}

static void fill(u64 address, struct object *from, u64 offset, u64 size) {
    space_touch(address, size, PROT_WRITE);
    object_read(from, offset, (void *)address, size);
}

/* Segments may share a page, so all are mapped before any is filled. */
static long load_segments(const struct image *image) {
    each_segment(image) {
        struct area area = {.start = first_page(image, segment),
                            .end = end_page(image, segment),
                            .protection = PROT_WRITE};
        if (segment->file_size > memory_left() || !space_map_anonymous(area))
            return -ENOMEM;
    }
    each_segment(image)
        fill(image->base + segment->address, image->file, segment->offset, segment->file_size);

    u64 previous_end = 0, shared_protection = 0;
    each_segment(image) {
        u64 start = first_page(image, segment), end = end_page(image, segment);
        space_protect(start, end, protection_of(segment));
        shared_protection = protection_of(segment) | (start < previous_end ? shared_protection : 0);
        space_protect(start, start + PAGE_SIZE, shared_protection);
        if (end > start + PAGE_SIZE)
            shared_protection = protection_of(segment);
        previous_end = end;
    }
    return 0;
}

static u64 segments_address(const struct image *image) {
    u64 offset = image->header.segments_offset;
    each_segment(image) {
        if (offset - segment->offset < segment->file_size)
            return image->base + segment->address + offset - segment->offset;
    }
    return 0;
}

static u64 *push_pointers(u64 *out, const char **string, u64 count) {
    for (; count > 0; count--, *string += strlen(*string) + 1)
        *out++ = (u64)*string;
    *out++ = 0;
    return out;
}

static void name_thread(const char *path) {
    for (const char *each = path; *each; each++)
        if (*each == '/')
            path = each + 1;
    memcpy(memset(current->name, 0, sizeof current->name), path,
           min(strlen(path), sizeof current->name - 1));
}

static const char *skip(const char *string, u64 count) {
    while (count--)
        string += strlen(string) + 1;
    return string;
}

/* The strings, their pointers, and room to start in. */
static void map_stack(const struct image *program, u64 size) {
    u64 room = min(limit_of(RLIMIT_STACK), SPACE_END - SEGMENTS_END - LEAST_STACK_ROOM);
    current->space->mappings_end = SPACE_END - align_up(room + LEAST_STACK_ROOM, MEGAPAGE_SIZE);
    space_map((struct area){
        .start = align_down(SPACE_END - size - max(min(room / 2, FIRST_STACK_SIZE), PAGE_SIZE),
                            PAGE_SIZE),
        .end = SPACE_END,
        .protection = PROT_READ | PROT_WRITE | (program->runs_stack ? PROT_EXEC : 0),
        .grows_down = true});
}

static u64 build_stack(const struct image *program, u64 interpreter_base, struct object *words,
                       u64 arguments, u64 environment) {
    struct space *space = current->space;
    u64 strings = align_down(SPACE_END - words->size, 16), random = strings - 16;
    fill(strings, words, 0, words->size);
    space->arguments = strings;
    space->environment = (u64)skip((const char *)strings, arguments);
    space->strings_end = (u64)skip((const char *)space->environment, environment);
    u64 path = space->strings_end < strings + words->size ? space->strings_end : strings;
    name_thread((const char *)path);
    const u64 auxiliary[][2] = {
        {AT_PHDR, segments_address(program)},
        {AT_PHENT, sizeof(struct segment)},
        {AT_PHNUM, program->header.segment_count},
        {AT_PAGESZ, PAGE_SIZE},
        {AT_BASE, interpreter_base},
        {AT_FLAGS, 0},
        {AT_ENTRY, program->base + program->header.entry},
        {AT_UID, 0},
        {AT_EUID, 0},
        {AT_GID, 0},
        {AT_EGID, 0},
        {AT_HWCAP, hart_capabilities()},
        {AT_CLKTCK, 100},
        {AT_SECURE, 0},
        {AT_RANDOM, random},
        {AT_EXECFN, path},
        {AT_NULL, 0},
    };
    u64 sp = align_down(random - sizeof auxiliary - 8 * (3 + arguments + environment), 16);
    space_touch(sp, strings - sp, PROT_WRITE);
    fill_random((u8 *)random, 16);

    const char *string = (const char *)strings;
    u64 *out = (u64 *)sp;
    *out++ = arguments;
    out = push_pointers(out, &string, arguments);
    out = push_pointers(out, &string, environment);
    space->auxiliary = (u64)memcpy(out, auxiliary, sizeof auxiliary);
    return space->stack_start = sp;
}

/* Gives the address of its first instruction. */
static long load_interpreter(const struct image *program, struct image *interpreter) {
    char path[256] = "";
    struct object *file;
    object_read(program->file, program->interpreter.offset, path,
                min(program->interpreter.size, sizeof path - 1));
    need(MODULE_VFS);
    TRY(hooks.open_program(path, &file));
    long error = read_image(interpreter, file);
    if (!error && interpreter->header.type == ET_DYN)
        interpreter->base = space_find(interpreter->size, PAGE_SIZE, 0);
    error = error ?: load_segments(interpreter);
    object_drop(file);
    return error ?: (long)(interpreter->base + interpreter->header.entry);
}

static long fill_space(struct image *program, struct object *strings, u64 arguments,
                       u64 environment) {
    static struct image interpreter;
    interpreter.base = 0;
    map_stack(program, strings->size + 8 * (arguments + environment));
    if (HOSTED)
        views_reserve_kernel();
    program->base = program->header.type == ET_DYN ? PIE_BASE : 0;
    current->space->heap_start = current->space->heap_break = program->base + program->size;
    TRY(load_segments(program));
    if (current->space->size > limit_of(RLIMIT_AS))
        return -ENOMEM;
    u64 entry = program->interpreter.size ? (u64)TRY(load_interpreter(program, &interpreter))
                                          : program->base + program->header.entry;
    cpu->frame = (struct frame){
        .pc = entry, .sp = build_stack(program, interpreter.base, strings, arguments, environment)};
    fence_code_everywhere();
    return 0;
}

long program_load(struct object *file, struct object *strings, u64 arguments, u64 environment) {
    static struct image program;
    TRY(read_image(&program, file));
    struct space *old = current->space, *fresh = space_new();
    if (old)
        old->holds++;
    space_enter(current->space = fresh);
    long error = fill_space(&program, strings, arguments, environment);
    struct space *unwanted = error ? fresh : old;
    if (old)
        old->holds--;
    if (error && old)
        space_enter(current->space = old);
    if (unwanted)
        space_drop(unwanted);
    return error;
}

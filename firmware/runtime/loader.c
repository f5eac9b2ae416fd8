/* Starts a static or static-PIE program as Linux would. The harness has checked the ELF file. */
#include "runtime/address_space.h"
#include "runtime/runtime.h"

#define RV64GC_HWCAP 0x112d

enum { ET_DYN = 3, PT_LOAD = 1 };
enum auxiliary {
    AT_NULL = 0,
    AT_PHDR = 3,
    AT_PHENT = 4,
    AT_PHNUM = 5,
    AT_PAGESZ = 6,
    AT_ENTRY = 9,
    AT_HWCAP = 16,
    AT_CLKTCK = 17,
    AT_SECURE = 23,
    AT_RANDOM = 25,
};

static struct {
    u8 identity[16];
    u16 type, machine;
    u32 version;
    u64 entry, segments_offset, sections_offset;
    u32 flags;
    u16 header_size, segment_size, segment_count;
} header;

static struct segment {
    u32 type, flags;
    u64 offset, address, physical, file_size, memory_size, alignment;
} segments[MAX_SEGMENTS];

/* The segments that are to be loaded are gathered at the front. */
static struct segment *loaded_end = segments;

static u64 first_page(const struct segment *segment) {
    return align_down(segment->address, PAGE_SIZE);
}

static u64 end_page(const struct segment *segment) {
    return align_up(segment->address + segment->memory_size, PAGE_SIZE);
}

static u64 protection_of(const struct segment *segment) {
    return (segment->flags & 4 ? PROT_READ : 0) | (segment->flags & 2 ? PROT_WRITE : 0) |
           (segment->flags & 1 ? PROT_EXEC : 0);
}

static void copy_in(u64 address, u64 offset, u64 size) {
    space_touch(address, size, PROT_WRITE);
    read_input(address, offset, size);
}

/* Segments may share a page, so all are mapped before any is filled. */
static void load_segments(void) {
    for (const struct segment *segment = segments; segment < loaded_end; segment++) {
        if (!space_map(first_page(segment), end_page(segment), end_page(segment), PROT_WRITE))
            program_kill(SIGKILL, "out of memory for the program's own segments");
        heap_start = max(heap_start, end_page(segment));
    }
    for (const struct segment *segment = segments; segment < loaded_end; segment++)
        copy_in(segment->address, launch.program.offset + segment->offset, segment->file_size);

    u64 previous_end = 0, shared_protection = 0;
    for (const struct segment *segment = segments; segment < loaded_end; segment++) {
        u64 start = first_page(segment), end = end_page(segment);
        space_protect(start, end, protection_of(segment));
        shared_protection = protection_of(segment) | (start < previous_end ? shared_protection : 0);
        space_protect(start, start + PAGE_SIZE, shared_protection);
        if (end > start + PAGE_SIZE)
            shared_protection = protection_of(segment);
        previous_end = end;
    }
    fence_code();
}

static u64 segments_address(void) {
    for (const struct segment *segment = segments; segment < loaded_end; segment++)
        if (header.segments_offset - segment->offset < segment->file_size)
            return segment->address + header.segments_offset - segment->offset;
    return 0;
}

static u64 *push_pointers(u64 *out, const char **string, u64 count) {
    for (; count > 0; count--, *string += strlen(*string) + 1)
        *out++ = (u64)*string;
    *out++ = 0;
    return out;
}

static u64 build_stack(void) {
    u64 strings = align_down(SPACE_END - launch.strings.size, 16), random = strings - 16;
    const u64 auxiliary[][2] = {
        {AT_PHDR, segments_address()},
        {AT_PHENT, sizeof *segments},
        {AT_PHNUM, header.segment_count},
        {AT_PAGESZ, PAGE_SIZE},
        {AT_ENTRY, header.entry},
        {AT_HWCAP, RV64GC_HWCAP},
        {AT_CLKTCK, 100},
        {AT_SECURE, 0},
        {AT_RANDOM, random},
        {AT_NULL, 0},
    };
    u64 pointers = 3 + launch.argument_count + launch.environment_count;
    u64 sp = align_down(random - sizeof auxiliary - 8 * pointers, 16);

    /* Mapped with no access at first, which keeps it in small pages. */
    space_map(SPACE_END - STACK_SIZE, SPACE_END, SPACE_END, 0);
    space_protect(SPACE_END - STACK_SIZE, SPACE_END, PROT_READ | PROT_WRITE);
    space_touch(sp, strings - sp, PROT_WRITE);
    copy_in(strings, launch.strings.offset, launch.strings.size);
    fill_random((u8 *)random, 16);

    const char *string = (const char *)strings;
    u64 *out = (u64 *)sp;
    *out++ = launch.argument_count;
    out = push_pointers(out, &string, launch.argument_count);
    out = push_pointers(out, &string, launch.environment_count);
    memcpy(out, auxiliary, sizeof auxiliary);
    return sp;
}

void program_load(void) {
    read_input((u64)&header, launch.program.offset, sizeof header);
    header.segment_count = min(header.segment_count, MAX_SEGMENTS);
    read_input((u64)segments, launch.program.offset + header.segments_offset,
               header.segment_count * sizeof *segments);
    u64 base = header.type == ET_DYN ? PIE_BASE : 0;
    header.entry += base;
    for (unsigned index = 0; index < header.segment_count; index++) {
        segments[index].address += base;
        if (segments[index].type == PT_LOAD && segments[index].memory_size)
            *loaded_end++ = segments[index];
    }
    load_segments();
    program_frame.sp = build_stack();
    program_frame.pc = header.entry;
}

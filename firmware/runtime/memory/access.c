/* The runtime's own accesses to the program's memory. */
#include "runtime/threads/threads.h"

static struct vector touched[8]; /* the latest; no call relies on more at once */
static u64 touches;

bool was_just_touched(u64 start, u64 end) {
    for (const struct vector *each = touched; each < touched + COUNT_OF(touched); each++)
        if (each->buffer < end && start < each->buffer + each->size)
            return true;
    return false;
}

bool space_touch(u64 address, u64 size, u64 protection) {
    if (!within(address, size, 0, SPACE_END))
        return size == 0;
    touched[touches++ % COUNT_OF(touched)] = (struct vector){address, size};
    for (u64 end = address + size; address < end;
         address = align_down(address, PAGE_SIZE) + PAGE_SIZE)
        if (!(*pages_find(&current->space->pages, address).entry & protection) &&
            space_fault(address, protection))
            return false;
    return true;
}

long copy_out(u64 address, const void *bytes, u64 size) {
    if (!space_touch(address, size, PROT_WRITE))
        return -EFAULT;
    memcpy((void *)address, bytes, size);
    return 0;
}

long copy_out_if_asked(u64 address, const void *bytes, u64 size) {
    return address ? copy_out(address, bytes, size) : 0;
}

long copy_in(void *bytes, u64 address, u64 size) {
    if (!space_touch(address, size, PROT_READ))
        return -EFAULT;
    memcpy(bytes, (const void *)address, size);
    return 0;
}

long copy_in_versioned(void *bytes, u64 known_size, u64 address, u64 size) {
    if (size > PAGE_SIZE)
        return -E2BIG;
    if (!space_touch(address, size, PROT_READ))
        return -EFAULT;
    for (u64 offset = known_size; offset < size; offset++)
        if (((const u8 *)address)[offset])
            return -E2BIG;
    return copy_in(memset(bytes, 0, known_size), address, min(size, known_size));
}

long string_length(u64 address, u64 most) {
    for (u64 length = 0; length < most; length++) {
        if ((length == 0 || (address + length) % PAGE_SIZE == 0) &&
            !space_touch(address + length, 1, PROT_READ))
            return -EFAULT;
        if (!((const char *)address)[length])
            return length;
    }
    return -ENAMETOOLONG;
}

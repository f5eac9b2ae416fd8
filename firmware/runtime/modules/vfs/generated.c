#include "runtime/modules/vfs/generated.h"

#include <stdarg.h>

#include "runtime/modules/hash.h"

#define NUMBER_BITS 24 /* a position in a folder is a template's place, and then its number */

static struct recent {
    struct inode *inode;
    struct recent *next;
} *recents;

u64 write_number(char out[DIGITS], u64 value, unsigned base) {
    u64 size = 1;
    for (u64 rest = value; rest >= base; rest /= base)
        size++;
    for (u64 index = size; index--; value /= base)
        out[index] = "0123456789abcdef"[value % base];
    return size;
}

void print_bytes(struct text *text, const char *bytes, u64 size) {
    object_write(&text->bytes, text->bytes.size, bytes, size);
}

void print(struct text *text, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    for (u64 size; *pattern; pattern += size) {
        for (size = 0; pattern[size] && pattern[size] != '%';)
            size++;
        if (size) {
            print_bytes(text, pattern, size);
            continue;
        }
        char digits[DIGITS], padding = pattern[1] == '0' ? '0' : ' ';
        u64 width = 0;
        while (*++pattern <= '9')
            width = 10 * width + *pattern - '0';
        size = *pattern == 's' ? 1 : 2;
        const char *piece = *pattern == 's' ? va_arg(arguments, const char *) : digits;
        unsigned base = pattern[1] == 'x' ? 16 : pattern[1] == 'o' ? 8 : 10;
        u64 length =
            *pattern == 's' ? strlen(piece) : write_number(digits, va_arg(arguments, u64), base);
        for (; width > length; width--)
            print_bytes(text, &padding, 1);
        print_bytes(text, piece, length);
    }
    va_end(arguments);
}

void print_path(struct text *text, const struct inode *inode) {
    static char buffer[PATH_MAX];
    if (inode->mount != MOUNT_NONE)
        print(text, "%s%s", path_of(inode, buffer) ?: "", is_removed(inode) ? " (deleted)" : "");
    else if (type_of(inode))
        print(text, "%s:[%lu]", type_of(inode) == S_IFIFO ? "pipe" : "socket", inode->number);
    else
        print(text, "anon_inode:[%s]", inode->kind_name ?: "");
}

static struct inode *generate(const struct template *template, enum mount mount) {
    struct inode *inode = inode_new(template->entries ? S_IFDIR | 0555
                                    : template->is_link || template->lead
                                        ? S_IFLNK | 0777
                                        : S_IFREG | (template->write ? 0644 : 0444));
    inode->mount = mount;
    inode->generated.template = template;
    return inode;
}

struct inode *mount_generated(const char *name, const struct template *top, enum mount mount) {
    return name_add(root, name, strlen(name), generate(top, mount));
}

/* Its number is the same each time. */
static struct inode *make(struct inode *folder, const struct template *template, u64 index) {
    char text[NAME_MAX];
    u64 size = strlen(template->name);
    memcpy(text, template->name, size);
    size += template->next ? write_number(text + size, index, 10) : 0;
    struct inode *inode = name_unlisted(folder, text, size, generate(template, folder->mount));
    inode->number = (u32)(folder->number * 0x9e3779b1 + hash_of(text, size));
    inode->links++;
    inode->generated.process = template->is_process ? index : folder->generated.process;
    inode->generated.thread =
        template->is_process || template->is_thread ? index : folder->generated.thread;
    inode->generated.index = template->next ? index : folder->generated.index;
    struct recent *recent = allocate(sizeof *recent);
    *recent = (struct recent){inode_of(object_hold(&inode->object)), recents};
    recents = recent;
    return inode;
}

void generated_sweep(void) {
    for (struct recent *recent; (recent = recents); release(recent, sizeof *recent)) {
        recents = recent->next;
        object_drop(&recent->inode->object);
    }
}

static bool is_gone(const struct inode *inode) {
    return inode->generated.process && !process_of(inode->generated.process);
}

static struct text text_for(const struct inode *inode) {
    return (struct text){.process = process_of(inode->generated.process),
                         inode->generated.thread,
                         inode->generated.index};
}

static long next_in(const struct inode *folder, const struct template *template, u64 number) {
    struct text of = text_for(folder);
    return template->next(&of, number);
}

static long number_in(const char *text, u64 size) {
    long number = size && size < 8 && (size == 1 || *text != '0') ? 0 : -1;
    for (; size-- && number >= 0; text++)
        number = *text >= '0' && *text <= '9' ? 10 * number + *text - '0' : -1;
    return number;
}

static struct inode *find_generated(struct inode *folder, const char *text, u64 size) {
    const struct template *each = folder->generated.template->entries;
    for (; each->name && !is_gone(folder); each++) {
        u64 prefix = strlen(each->name);
        if (size < prefix || memcmp(text, each->name, prefix) != 0)
            continue;
        long number = each->next ? number_in(text + prefix, size - prefix) : 0;
        if (each->next ? number >= 0 && next_in(folder, each, number) == number : size == prefix)
            return make(folder, each, number);
    }
    return NULL;
}

struct inode *generated_find(struct inode *folder, const char *text, u64 size) {
    struct name *given =
        folder->generated.given ? name_find(folder->generated.given, text, size) : NULL;
    struct inode *made = find_generated(folder, text, size);
    if (!given || !made || !is_folder(given->inode) || !is_folder(made))
        return given ? given->inode : made;
    made->generated.given = given->inode;
    return made;
}

struct inode *generated_from(struct inode *folder, u64 *position) {
    const struct template *each = folder->generated.template->entries;
    for (u64 first = 1 << NUMBER_BITS; each->name && !is_gone(folder);
         each++, first += 1 << NUMBER_BITS) {
        u64 from = *position - min(*position, first);
        long number = from >> NUMBER_BITS ? -1
                      : each->next        ? next_in(folder, each, from)
                      : from              ? -1
                                          : 0;
        if (number >= 0) {
            *position = first + number;
            return make(folder, each, number);
        }
    }
    return NULL;
}

struct inode *generated_lead(const struct inode *link) {
    struct text of = text_for(link);
    return is_gone(link) ? NULL : link->generated.template->lead(&of);
}

static long compose(struct text *text, const struct inode *inode) {
    const struct template *template = inode->generated.template;
    pages_free(&text->bytes.pages);
    *text = text_for(inode);
    if (is_gone(inode))
        return -ESRCH;
    if (template->lead && generated_lead(inode))
        print_path(text, generated_lead(inode));
    if (template->fixed)
        print(text, "%s", template->fixed);
    if (template->print)
        template->print(text);
    return 0;
}

long generated_target(const struct inode *link, char buffer[PATH_MAX]) {
    struct text text = {};
    compose(&text, link);
    long size = object_read(&text.bytes, 0, buffer, PATH_MAX - 1);
    pages_free(&text.bytes.pages);
    return size ?: -ENOENT;
}

struct generated_file {
    struct file file;
    struct text text;
};

static struct text *text_of(struct file *file) { return &((struct generated_file *)file)->text; }

/* Reading from the start gives the latest. */
static long read_generated(struct file *file, u64 buffer, u64 size) {
    if (!file->position || !text_of(file)->bytes.size)
        TRY(compose(text_of(file), inode_of(file->inode)));
    size = object_read(&text_of(file)->bytes, file->position, (void *)buffer, size);
    file->position += size;
    return size;
}

static long write_generated(struct file *file, u64 buffer, u64 size) {
    const struct inode *inode = inode_of(file->inode);
    struct text to = text_for(inode);
    return is_gone(inode) ? -ESRCH
                          : inode->generated.template->write(&to, (const char *)buffer, size);
}

static long seek_generated(struct file *file, long offset, enum whence whence) {
    return whence > SEEK_CUR ? -EINVAL : seek_in(file, offset, whence, 0);
}

static void close_generated(struct file *file) { pages_free(&text_of(file)->bytes.pages); }

const struct file_kind generated_kind = {
    S_IFREG,         sizeof(struct generated_file), read_generated,
    write_generated, .seek = seek_generated,        .close = close_generated};

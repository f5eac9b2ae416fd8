/* execve(), of a program or a script. */
#include "runtime/modules.h"
#include "runtime/modules/process/family.h"
#include "runtime/runtime.h"

#define MOST_STRING_BYTES (2 << 20)

/* The new program's strings have to outlive the old address space. */
struct words {
    struct object bytes;
    u64 count;
};

static long add_word(struct words *words, const char *word, u64 size) {
    if (words->bytes.size + size + 8 * ++words->count >= MOST_STRING_BYTES)
        return -E2BIG;
    return object_write(&words->bytes, words->bytes.size, word, size) == size &&
                   object_write(&words->bytes, words->bytes.size, "", 1)
               ? 0
               : -ENOMEM;
}

static long add_list(struct words *words, u64 list, u64 skipped) {
    for (u64 index = 0, word; list; index++) {
        TRY(copy_in(&word, list + index * sizeof word, sizeof word));
        if (!word)
            break;
        long size = string_length(word, MOST_STRING_BYTES);
        if (size < 0)
            return size == -EFAULT ? size : -E2BIG;
        if (index >= skipped)
            TRY(add_word(words, (const char *)word, size));
    }
    return 0;
}

static bool is_blank(char character) { return character == ' ' || character == '\t'; }

/* For `#!INTERPRETER [ARGUMENT]`, adds those and the script's path, and opens the interpreter in
 * the script's place. Gives whether it was a script. */
static long follow_script(struct words *words, struct object **file, const char *path) {
    char line[256] = "", *end = line, *name = line + 2;
    object_read(*file, 0, line, sizeof line - 1);
    if (!starts_with(line, "#!"))
        return false;
    while (*end && *end != '\n')
        end++;
    while (end > name && is_blank(end[-1]))
        end--;
    *end = 0;
    while (is_blank(*name))
        name++;
    char *argument = name;
    while (*argument && !is_blank(*argument))
        argument++;
    while (is_blank(*argument))
        *argument++ = 0;
    TRY(*name ? add_word(words, name, strlen(name)) : -ENOEXEC);
    TRY(*argument ? add_word(words, argument, strlen(argument)) : 0);
    TRY(add_word(words, path, strlen(path)));
    object_drop(*file);
    *file = NULL;
    return hooks.open_program(name, file) ?: true;
}

static long load(struct words *words, struct object **file, const char *path, u64 arguments,
                 u64 environment) {
    TRY(hooks.open_program(path, file));
    TRY(add_list(words, arguments, TRY(follow_script(words, file, path))));
    u64 argument_count = words->count;
    TRY(add_list(words, environment, 0));
    return program_load(*file, &words->bytes, argument_count, words->count - argument_count);
}

SYSTEM_CALL(221, execve, u64 path, u64 arguments, u64 environment) {
    TRY(string_length(path, PATH_MAX));
    need(MODULE_VFS);
    struct words words = {0};
    struct object *file = NULL;
    long error = load(&words, &file, (const char *)path, arguments, environment);
    pages_free(&words.bytes.pages);
    object_drop(error ? file : current->process->program);
    if (error)
        return error;

    struct family *family = own_family();
    family->process->program = file;
    kill_threads(family, current);
    descriptors_close(family->process, true);
    forget_handlers(family);
    delete_timers(family, false);
    release_parent(family);
    fp_load((const u64[33]){0});
    current->id = family->process->id;
    current->id_to_clear = current->signal_stack.size = 0;
    return 0;
}

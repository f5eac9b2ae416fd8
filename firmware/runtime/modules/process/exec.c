/* execve(), of a program or a script. */
#include <stdarg.h>

#include "runtime/modules/process/family.h"
#include "runtime/runtime.h"

#define LONGEST_STRING (32 * PAGE_SIZE)
#define MOST_STRING_BYTES (6 << 20)
#define MOST_NESTED_SCRIPTS 5

/* The new program's strings have to outlive the old address space. */
struct words {
    struct object bytes;
    u64 count;
};

static long add_word(struct words *words, const char *word, u64 size) {
    u64 room = max(min(limit_of(RLIMIT_STACK) / 4, MOST_STRING_BYTES), LONGEST_STRING);
    if (words->bytes.size + size + 8 * ++words->count >= room)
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
        long size = string_length(word, LONGEST_STRING);
        if (size < 0)
            return size == -EFAULT ? size : -E2BIG;
        if (index >= skipped)
            TRY(add_word(words, (const char *)word, size));
    }
    return 0;
}

static bool is_blank(char character) { return character == ' ' || character == '\t'; }

/* The first line of a script: `#!INTERPRETER [ARGUMENT]`. */
struct script {
    char line[256], *interpreter, *argument;
};

static bool read_script(struct script *script, struct object *file) {
    char *line = memset(script->line, 0, sizeof script->line), *end = line, *name = line + 2;
    object_read(file, 0, line, sizeof script->line - 1);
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
    script->interpreter = name;
    script->argument = argument;
    return true;
}

static long add_text(struct words *words, const char *text) {
    return add_word(words, text, strlen(text));
}

/* Opens a script's interpreter in its place, and adds the words that come before the script's own
 * path. Gives whether it was a script. */
static long follow_script(struct words *words, struct object **file, unsigned depth) {
    struct script script;
    if (!read_script(&script, *file))
        return false;
    if (!*script.interpreter || depth == MOST_NESTED_SCRIPTS)
        return *script.interpreter ? -ELOOP : -ENOEXEC;
    object_drop(*file);
    *file = NULL;
    TRY(hooks.open_program(script.interpreter, file));
    TRY(follow_script(words, file, depth + 1));
    TRY(add_text(words, script.interpreter));
    return (*script.argument ? add_text(words, script.argument) : 0) ?: true;
}

static long load(struct words *words, struct object **file, const char *path, u64 arguments,
                 u64 environment) {
    bool is_script = TRY(follow_script(words, file, 0));
    TRY(is_script ? add_text(words, path) : 0);
    TRY(add_list(words, arguments, is_script));
    TRY(words->count ? 0 : add_text(words, ""));
    u64 argument_count = words->count;
    TRY(add_list(words, environment, 0));
    u64 environment_count = words->count - argument_count;
    TRY(add_text(words, path));
    return program_load(*file, &words->bytes, argument_count, environment_count);
}

/* The thread that is left takes the id of the first. */
static void remain_alone(struct process *process) {
    struct thread *first = thread_of(process->id);
    kill_threads(process, current);
    /* At once, so that the table is not copied, and keeps its locks. */
    each_thread_of(process, thread) {
        if (thread != current)
            release_files(thread);
    }
    if (first == current)
        return;
    if (first)
        thread_set_id(first, current->id);
    thread_set_id(current, process->id);
}

static u64 print(char *text, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    u64 size = format(text, pattern, arguments);
    va_end(arguments);
    return size;
}

/* Takes over the caller's use of the file. */
static long execute(struct object *file, const char *path, u64 arguments, u64 environment) {
    struct process *process = current->process;
    struct space *old = current->space;
    struct words words = {0};
    old->users++;
    long error = load(&words, &file, path, arguments, environment);
    pages_free(&words.bytes.pages);
    object_drop(error ? file : process->program);
    if (error) {
        old->users--;
        return error;
    }
    struct space *fresh = current->space;
    space_enter(current->space = old);
    leave_space();
    space_enter(current->space = fresh);
    space_drop(old);

    process->program = file;
    u32 former_id = current->id;
    delete_timers(process, false);
    remain_alone(process);
    descriptors_close(current, true);
    own_actions(process->family);
    release_parent(process->family);
    process->family->has_run_exec = true;
    process->family->exit_signal = SIGCHLD;
    process->family->flags &= NO_NEW_PRIVILEGES;
    hand_out_signals(~0UL);
    fp_load((const u64[33]){0});
    current->signal_stack = (struct signal_stack){0};
    if (extra_hooks.executed)
        extra_hooks.executed(former_id);
    return 0;
}

SYSTEM_CALL(221, execve, u64 path, u64 arguments, u64 environment) {
    struct object *file;
    TRY(string_length(path, PATH_MAX));
    need(MODULE_VFS);
    TRY(hooks.open_program((const char *)path, &file));
    return execute(file, (const char *)path, arguments, environment);
}

SYSTEM_CALL(281, execveat, u64 descriptor, u64 address, u64 arguments, u64 environment, u64 flags) {
    const char *path = (const char *)address;
    struct object *file;
    u64 size = TRY(string_length(address, PATH_MAX)), start = 0;
    need(MODULE_VFS);
    TRY(file_hooks.open_program_at(descriptor, address, flags, &file));
    /* The path by which a script's interpreter finds it. */
    char *whole = allocate_uncleared(MESSAGE_SIZE + size);
    if ((int)descriptor >= 0 && *path != '/')
        start = print(whole, size ? "/dev/fd/%lu/" : "/dev/fd/%lu", (u64)(u32)descriptor);
    memcpy(whole + start, path, size + 1);
    long error = execute(file, whole, arguments, environment);
    release(whole, MESSAGE_SIZE + size);
    return error;
}

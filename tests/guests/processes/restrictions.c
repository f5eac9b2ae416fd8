/* Landlock, and the permissions of keys. */
#include "cases.h"

#include <linux/keyctl.h>
#include <linux/landlock.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#define RIGHT(name) LANDLOCK_ACCESS_FS_##name
#define KEYCTL(name, ...) syscall(SYS_keyctl, KEYCTL_##name, __VA_ARGS__)

static int ruleset(uint64_t handled) {
    return syscall(SYS_landlock_create_ruleset, &handled, 8, 0);
}

static int allow(int rules, const char *path, uint64_t rights) {
    struct landlock_path_beneath_attr rule = {rights, open(path, O_PATH)};
    return syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void restrict_to(int rules) {
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
          !syscall(SYS_landlock_restrict_self, rules, 0));
}

/* With the files a/file and b/file, and the folder c. */
static void in_scratch_folder(void (*run)(void)) {
    char path[] = "/tmp/locked-XXXXXX";
    CHECK(mkdtemp(path) && !chdir(path) && !mkdir("a", 0700) && !mkdir("b", 0700) &&
          !mkdir("c", 0700));
    CHECK(!close(creat("a/file", 0700)) && !link("a/file", "b/file") && !ending_of(CHILD(run())));
    CHECK(!unlink("a/file") && !unlink("b/file") && !rmdir("a") && !rmdir("b") && !rmdir("c") &&
          !rmdir(path));
}

static void use_files(void) {
    int rules = ruleset(2 * RIGHT(MAKE_SYM) - 1), before = open("b/file", O_RDWR);
    CHECK(FAILS(ruleset(0), ENOMSG) && FAILS(allow(rules, "a/file", RIGHT(READ_DIR)), EINVAL));
    CHECK(!allow(rules, "a", RIGHT(READ_FILE) | RIGHT(MAKE_DIR) | RIGHT(REMOVE_DIR)) &&
          !allow(rules, ".", RIGHT(READ_DIR)));
    restrict_to(rules);
    CHECK(!allow(rules, "b", RIGHT(READ_FILE))); /* too late */
    CHECK(open("a/file", O_RDONLY) >= 0 && FAILS(open("b/file", O_RDONLY), EACCES));
    CHECK(FAILS(open("a/file", O_RDWR), EACCES) && write(before, "a", 1) == 1 && !close(before));
    CHECK(open("b", O_RDONLY) >= 0 && FAILS(open("/", O_RDONLY), EACCES) && open("/", O_PATH) >= 0);
    CHECK(!mkdir("a/new", 0700) && !rename("a/new", "a/newer") && !rmdir("a/newer"));
    CHECK(FAILS(mkdir("b/new", 0700), EACCES) && FAILS(mkfifo("a/new", 0600), EACCES));
    CHECK(FAILS(creat("a/new", 0600), EACCES) && FAILS(symlink("file", "a/new"), EACCES));
    CHECK(FAILS(unlink("a/file"), EACCES) && FAILS(rmdir("c"), EACCES));
    CHECK(FAILS(execl("/proc/self/exe", "again", NULL), EACCES));
    CHECK(FAILS(ptrace(PTRACE_SEIZE, getppid(), 0, 0), EPERM));
    CHECK(!ending_of(CHILD(CHECK(FAILS(open("b/file", O_RDONLY), EACCES)),
                           restrict_to(ruleset(RIGHT(READ_FILE))),
                           CHECK(FAILS(open("a/file", O_RDONLY), EACCES)))));
    CHECK(open("a/file", O_RDONLY) >= 0);
}

CASE(a_domain_keeps_only_the_rights_that_it_names) { in_scratch_folder(use_files); }

static void move_files(void) {
    int rules = ruleset(RIGHT(REFER) | RIGHT(READ_FILE));
    CHECK(!allow(rules, "a", RIGHT(REFER) | RIGHT(READ_FILE)) && !allow(rules, "b", RIGHT(REFER)));
    restrict_to(rules);
    CHECK(!link("a/file", "b/new") && FAILS(rename("b/new", "a/new"), EXDEV) && !unlink("b/new"));
    CHECK(FAILS(link("a/file", "c/new"), EXDEV));
    restrict_to(ruleset(RIGHT(EXECUTE)));
    CHECK(FAILS(link("a/file", "b/new"), EXDEV) && !link("a/file", "a/new") && !unlink("a/new"));
}

CASE(no_file_gains_a_right_by_moving) { in_scratch_folder(move_files); }

static long add(const char *type, const char *name, const char *payload, long keyring) {
    return syscall(SYS_add_key, type, name, payload, payload ? strlen(payload) : 0, keyring);
}

static long request(const char *name) { return syscall(SYS_request_key, "user", name, NULL, 0); }

CASE(keys_are_found_through_their_keyrings) {
    char text[64] = "";
    long session = KEYCTL(JOIN_SESSION_KEYRING, NULL), ring = add("keyring", "ring", NULL, session);
    long key = add("user", "name", "first", ring);
    CHECK(key > 0 && KEYCTL(GET_KEYRING_ID, KEY_SPEC_SESSION_KEYRING, 0) == session);
    CHECK(add("user", "name", "second", ring) == key && request("name") == key &&
          FAILS(request("other"), ENOKEY));
    CHECK(KEYCTL(READ, key, text, 64) == 6 && !strcmp(text, "second"));
    CHECK(KEYCTL(DESCRIBE, key, text, 64) > 0 && !strcmp(strrchr(text, ';') - 8, "3f010000;name"));
    CHECK(KEYCTL(READ, ring, text, 64) == 4 && !memcmp(text, &key, 4));
    CHECK(FAILS(KEYCTL(LINK, session, ring), EDEADLK) && FAILS(KEYCTL(LINK, ring, key), ENOTDIR));
    CHECK(!KEYCTL(MOVE, key, ring, session, 0) && FAILS(KEYCTL(UNLINK, key, ring), ENOENT));
    CHECK(FAILS(KEYCTL(SEARCH, ring, "user", "name", 0), ENOKEY) &&
          KEYCTL(SEARCH, session, "user", "name", ring) == key);
    CHECK(!KEYCTL(RESTRICT_KEYRING, ring, NULL, NULL) &&
          FAILS(add("user", "more", "a", ring), EPERM));
    CHECK(!KEYCTL(CLEAR, session) && FAILS(request("name"), ENOKEY));
    CHECK(FAILS(add("logon", "name", "a", session), EINVAL) &&
          FAILS(add("user", "name", "", session), EINVAL));
    CHECK(FAILS(KEYCTL(READ, add("logon", "a:b", "a", session), text, 64), EOPNOTSUPP));
}

CASE(only_a_possessor_may_read_a_key) {
    CHECK(KEYCTL(JOIN_SESSION_KEYRING, NULL) > 0 &&
          FAILS(KEYCTL(GET_KEYRING_ID, KEY_SPEC_PROCESS_KEYRING, 0), ENOKEY));
    long own = add("user", "own", "a", KEY_SPEC_PROCESS_KEYRING),
         common = add("user", "common", "b", KEY_SPEC_SESSION_KEYRING);
    CHECK(!ending_of(CHILD(
        CHECK(request("common") == common && FAILS(request("own"), ENOKEY)),
        CHECK(FAILS(KEYCTL(READ, own, NULL, 0), EACCES) && KEYCTL(DESCRIBE, own, NULL, 0) > 0))));
    CHECK(!KEYCTL(SETPERM, own, 0x3b030000) && FAILS(KEYCTL(UPDATE, own, "b", 1), EACCES));
    CHECK(!ending_of(CHILD(CHECK(KEYCTL(READ, own, NULL, 0) == 1))));
    CHECK(!KEYCTL(REVOKE, own) && FAILS(KEYCTL(READ, own, NULL, 0), EKEYREVOKED));
    CHECK(!KEYCTL(SET_TIMEOUT, common, 1) &&
          (sleep(2), FAILS(KEYCTL(READ, common, NULL, 0), EKEYEXPIRED)));
    CHECK(!KEYCTL(INVALIDATE, add("user", "brief", "c", KEY_SPEC_THREAD_KEYRING)) &&
          request("brief") < 0);
}

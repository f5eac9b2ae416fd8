/* Landlock, in the second version of its ABI, which is Linux 6.1's: a thread gives up rights to
 * files for itself and its descendants. */
#include "runtime/modules/extras/extras.h"
#include "runtime/modules/process/family.h"
#include "runtime/modules/vfs/inodes.h"

#define ABI_VERSION 2
#define MOST_LAYERS 16
#define ALL_RIGHTS (2 * MAY_REFER - 1)
#define FILE_RIGHTS (MAY_EXECUTE | MAY_WRITE | MAY_READ)

struct rule {
    struct node node; /* by key_for() */
    u32 rights;
};

struct rules {
    struct tree by_inode;
    u32 handled; /* any other right is granted everywhere */
};

struct ruleset {
    struct file file;
    struct rules rules;
};

struct layer {
    struct landlock_domain domain;
    struct rules rules;
    u32 users, depth;
};

static struct layer *layer_of(struct landlock_domain *domain) { return (struct layer *)domain; }

#define each_layer(layer)                                                                          \
    for (const struct layer *(layer) = layer_of(current->domain); (layer);                         \
         (layer) = layer_of((layer)->domain.outer))

/* A generated inode is made anew for each path, but has the same number. */
static u64 key_for(const struct inode *inode) { return inode->number << 2 | inode->mount; }

static struct rule *rule_at(const struct rules *rules, u64 key) {
    return MEMBER_AT(tree_at(&rules->by_inode, key), struct rule, node);
}

static void grant(struct rules *rules, u64 key, u32 rights) {
    if (!rule_at(rules, key))
        tree_insert(&rules->by_inode, allocate(sizeof(struct rule)), key);
    rule_at(rules, key)->rights |= rights;
}

static void clear(struct rules *rules) {
    each_member(struct rule, rule, &rules->by_inode, node) {
        tree_remove(&rules->by_inode, &rule->node);
        release(rule, sizeof *rule);
    }
}

static u32 own_rights(const struct rules *rules, const struct inode *inode) {
    const struct rule *rule = rule_at(rules, key_for(inode));
    return rule ? rule->rights : 0;
}

/* MAY_REFER has to be granted even where it is not handled. */
static u32 rights_in(const struct rules *rules, const struct inode *folder) {
    u32 rights = ALL_RIGHTS & ~rules->handled & ~MAY_REFER;
    for (; folder; folder = name_of(folder) ? name_of(folder)->folder : NULL)
        rights |= own_rights(rules, folder);
    return rights;
}

static long check_in(const struct inode *folder, u32 rights) {
    each_layer(layer) TRY(rights & ~rights_in(&layer->rules, folder) ? -EACCES : 0);
    return 0;
}

static bool has_no_path(const struct inode *inode) {
    return inode->mount == MOUNT_NONE || (is_removed(inode) && name_of(inode)->folder == root &&
                                          starts_with(name_of(inode)->text, "memfd:"));
}

/* Of a file with several names, the one that was used counts. */
static const struct inode *folder_of(const struct place *place) {
    return place->name             ? place->folder
           : name_of(place->inode) ? name_of(place->inode)->folder
                                   : NULL;
}

static long check_use(const struct place *place, u32 rights) {
    if (has_no_path(place->inode))
        return 0;
    each_layer(layer) {
        if (rights &
            ~(own_rights(&layer->rules, place->inode) | rights_in(&layer->rules, folder_of(place))))
            return -EACCES;
    }
    return 0;
}

static u32 right_to_make(u32 mode) {
    switch (mode & S_IFMT) {
    case S_IFCHR: return MAY_MAKE_CHAR;
    case S_IFDIR: return MAY_MAKE_FOLDER;
    case S_IFSOCK: return MAY_MAKE_SOCKET;
    case S_IFIFO: return MAY_MAKE_FIFO;
    case S_IFBLK: return MAY_MAKE_BLOCK;
    case S_IFLNK: return MAY_MAKE_LINK;
    default: return MAY_MAKE_REGULAR;
    }
}

static long check_making(const struct place *place, u32 mode) {
    return check_in(place->folder, right_to_make(mode));
}

static long check_removing(const struct place *place) {
    return check_in(place->folder, is_folder(place->inode) ? MAY_REMOVE_FOLDER : MAY_REMOVE_FILE);
}

/* Nothing may gain a right by going to another folder. */
static long check_referring(const struct place *from, const struct inode *to) {
    u32 that_count = is_folder(from->inode) ? ALL_RIGHTS : FILE_RIGHTS;
    each_layer(layer) {
        u32 before = rights_in(&layer->rules, folder_of(from)),
            after = rights_in(&layer->rules, to);
        if (!(before & after & MAY_REFER) ||
            after & ~(before | own_rights(&layer->rules, from->inode)) & that_count)
            return -EXDEV;
    }
    return 0;
}

static long check_moving(const struct place *from, const struct place *to,
                         enum name_change change) {
    TRY(check_making(to, from->inode->mode));
    TRY(change == NAME_LINKED ? 0 : check_removing(from));
    if (to->inode) {
        TRY(check_removing(to));
        TRY(change == NAMES_EXCHANGED ? check_making(from, to->inode->mode) : 0);
    }
    if (folder_of(from) == to->folder)
        return 0;
    return check_referring(from, to->folder)
               ?: to->inode && change == NAMES_EXCHANGED ? check_referring(to, from->folder)
                                                         : 0;
}

static void close_ruleset(struct file *file) { clear(&((struct ruleset *)file)->rules); }

static const struct file_kind ruleset_kind = {
    .size = sizeof(struct ruleset), .close = close_ruleset, .name = "landlock-ruleset"};

static long find_rules(struct rules **rules, u64 descriptor) {
    struct file *file = FILE_AT(descriptor);
    *rules = &((struct ruleset *)file)->rules;
    return file->kind == &ruleset_kind ? 0 : -EBADFD;
}

SYSTEM_CALL(444, landlock_create_ruleset, u64 address, u64 size, u64 flags) {
    enum { ASKS_VERSION = 1 };
    u64 handled;
    if ((u32)flags)
        return (u32)flags == ASKS_VERSION && !address && !size ? ABI_VERSION : -EINVAL;
    TRY(!address                ? -EFAULT
        : size < sizeof handled ? -EINVAL
                                : copy_in_versioned(&handled, sizeof handled, address, size));
    if (!handled || handled > ALL_RIGHTS)
        return handled ? -EINVAL : -ENOMSG;
    struct ruleset *ruleset = file_new(&ruleset_kind, O_RDWR);
    ruleset->rules.handled = handled;
    return descriptor_add(&ruleset->file, O_CLOEXEC);
}

SYSTEM_CALL(445, landlock_add_rule, u64 descriptor, u64 type, u64 address, u64 flags) {
    enum { PATH_BENEATH = 1 };
    struct [[gnu::packed]] {
        u64 rights;
        int descriptor;
    } asked;
    struct rules *rules;
    TRY((u32)flags ? -EINVAL : find_rules(&rules, descriptor));
    TRY((u32)type == PATH_BENEATH ? copy_in(&asked, address, sizeof asked) : -EINVAL);
    if (!asked.rights || asked.rights & ~(u64)rules->handled)
        return asked.rights ? -EINVAL : -ENOMSG;
    const struct inode *inode = inode_of(FILE_OR_PATH_AT(asked.descriptor)->inode);
    if (!inode || has_no_path(inode))
        return -EBADFD;
    if (!is_folder(inode) && asked.rights & ~FILE_RIGHTS)
        return -EINVAL;
    grant(rules, key_for(inode), asked.rights);
    return 0;
}

SYSTEM_CALL(446, landlock_restrict_self, u64 descriptor, u64 flags) {
    struct rules *rules;
    need(MODULE_PROCESS);
    if (!(own_family()->flags & NO_NEW_PRIVILEGES))
        return privileged();
    TRY((u32)flags ? -EINVAL : find_rules(&rules, descriptor));
    u32 depth = current->domain ? layer_of(current->domain)->depth + 1 : 1;
    if (depth > MOST_LAYERS)
        return -E2BIG;
    struct layer *layer = allocate(sizeof *layer);
    *layer = (struct layer){{current->domain}, {.handled = rules->handled}, 1, depth};
    each_member(struct rule, rule, &rules->by_inode, node)
        grant(&layer->rules, rule->node.key, rule->rights);
    current->domain = &layer->domain;
    return 0;
}

void inherit_domain(struct thread *child) {
    child->domain = current->domain;
    if (child->domain)
        layer_of(child->domain)->users++;
}

void leave_domain(void) {
    for (struct layer *layer = layer_of(current->domain), *outer; layer && !--layer->users;
         layer = outer) {
        outer = layer_of(layer->domain.outer);
        clear(&layer->rules);
        release(layer, sizeof *layer);
    }
    current->domain = NULL;
}

void start_landlock(void) {
    extra_hooks.check_use = check_use;
    extra_hooks.check_making = check_making;
    extra_hooks.check_removing = check_removing;
    extra_hooks.check_moving = check_moving;
}

/* Futexes, and System V's ways for processes to talk. */
#include "cases.h"

#include <linux/futex.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

static pthread_mutex_t *shared_mutex(int protocol, int robustness) {
    pthread_mutex_t *mutex = (pthread_mutex_t *)anonymous(PAGE, MAP_SHARED);
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    CHECK(!pthread_mutexattr_setprotocol(&kind, protocol) &&
          !pthread_mutexattr_setrobust(&kind, robustness));
    CHECK(pthread_mutex_init(mutex, &kind) == 0);
    return mutex;
}

CASE(a_dead_owner_is_noticed) {
    for (int protocol = PTHREAD_PRIO_NONE; protocol <= PTHREAD_PRIO_INHERIT; protocol++) {
        pthread_mutex_t *mutex = shared_mutex(protocol, PTHREAD_MUTEX_ROBUST);
        pid_t owner = CHILD(pthread_mutex_lock(mutex), raise(SIGSTOP));
        CHECK(waitpid(owner, NULL, WUNTRACED) == owner);
        CHILD(sleep_for(0.002), kill(owner, SIGKILL));
        CHECK(pthread_mutex_lock(mutex) == EOWNERDEAD && pthread_mutex_consistent(mutex) == 0);
        CHECK(pthread_mutex_unlock(mutex) == 0 && pthread_mutex_trylock(mutex) == 0);
    }
}

static long total;

static void *add_under(void *mutex) {
    for (int round = 0; round < 50; round++) {
        CHECK(pthread_mutex_lock(mutex) == 0);
        long before = total;
        sched_yield();
        total = before + 1;
        CHECK(pthread_mutex_unlock(mutex) == 0);
    }
    return NULL;
}

CASE(a_lock_with_inheritance_excludes) {
    pthread_mutex_t *mutex = shared_mutex(PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_STALLED);
    pthread_t one = start(add_under, mutex), other = start(add_under, mutex);
    CHECK(!add_under(mutex) && !finish(one) && !finish(other) && total == 150);
}

static uint32_t words[2];

static long futex(uint32_t *word, int operation, long value, long second, uint32_t *other,
                  long last) {
    return syscall(SYS_futex, word, operation, value, second, other, last);
}

static void *wait_on(void *word) { return (void *)futex(word, FUTEX_WAIT, 0, 0, NULL, 0); }

CASE(one_call_changes_a_word_and_wakes) {
    pthread_t waiter = start(wait_on, &words[1]);
    while (futex(&words[1], FUTEX_CMP_REQUEUE, 0, 1, &words[1], 0) == 0)
        sleep_for(0.001);
    CHECK(futex(words, FUTEX_WAKE_OP, 1, 1, &words[1],
                FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_NE, 0)) == 0);
    CHECK(futex(words, FUTEX_WAKE_OP, 1, 1, &words[1],
                FUTEX_OP(FUTEX_OP_XOR, 3, FUTEX_OP_CMP_GT, 4)) == 1);
    CHECK(!finish(waiter) && words[1] == 6);
}

static void *wait_for_lock(void *) {
    CHECK(futex(words, FUTEX_WAIT_REQUEUE_PI, 0, 0, &words[1], 0) == 0);
    CHECK((int)(words[1] & FUTEX_TID_MASK) == gettid());
    return (void *)futex(&words[1], FUTEX_UNLOCK_PI, 0, 0, NULL, 0);
}

CASE(a_waiter_is_moved_to_a_lock) {
    CHECK(futex(&words[1], FUTEX_LOCK_PI, 0, 0, NULL, 0) == 0);
    CHECK(FAILS(futex(&words[1], FUTEX_TRYLOCK_PI, 0, 0, NULL, 0), EDEADLK));
    pthread_t waiter = start(wait_for_lock, NULL);
    while (futex(words, FUTEX_CMP_REQUEUE_PI, 1, 1, &words[1], 0) == 0)
        sleep_for(0.001);
    CHECK(futex(&words[1], FUTEX_UNLOCK_PI, 0, 0, NULL, 0) == 0 && !finish(waiter) && !words[1]);
}

static void *wait_on_both(void *) {
    struct futex_waitv both[] = {{0, (uintptr_t)&words[0], FUTEX_32, 0},
                                 {0, (uintptr_t)&words[1], FUTEX_32, 0}};
    return (void *)syscall(449, both, 2, 0, NULL, 0);
}

CASE(a_thread_waits_on_several_words) {
    pthread_t waiter = start(wait_on_both, NULL);
    while (futex(&words[1], FUTEX_WAKE, 1, 0, NULL, 0) == 0)
        sleep_for(0.001);
    CHECK(finish(waiter) == (void *)1 && futex(words, FUTEX_WAKE, 1, 0, NULL, 0) == 0);
}

CASE(a_segment_lasts_while_it_is_attached) {
    struct shmid_ds state;
    int id = shmget(IPC_PRIVATE, PAGE + 1, 0600);
    char *one = shmat(id, NULL, 0), *other = shmat(id, NULL, SHM_RDONLY);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && !ending_of(CHILD(one[PAGE] = 4)) && other[PAGE] == 4);
    CHECK(shmctl(id, IPC_STAT, &state) == 0 && state.shm_nattch == 2 &&
          state.shm_segsz == PAGE + 1);
    CHECK(FAILS(mprotect(other, PAGE, RW), EACCES) && FAILS(shmdt(one + PAGE), EINVAL));
    CHECK(shmdt(one) == 0 && shmdt(other) == 0 && FAILS(shmctl(id, IPC_STAT, &state), EINVAL));
}

CASE(semaphores_change_together_and_are_undone) {
    int id = semget(IPC_PRIVATE, 2, 0600);
    struct sembuf both[] = {{0, -1, SEM_UNDO}, {1, -2, 0}};
    CHECK(semctl(id, 0, SETVAL, 1) == 0);
    CHECK(FAILS(semtimedop(id, both, 2, &(struct timespec){0, 1000}), EAGAIN) &&
          semctl(id, 0, GETVAL) == 1);
    pid_t child = CHILD(CHECK(semop(id, both, 2) == 0 && semctl(id, 0, GETVAL) == 0));
    while (semctl(id, 1, GETNCNT) == 0)
        sleep_for(0.001);
    CHECK(semop(id, &(struct sembuf){1, 3, 0}, 1) == 0 && !ending_of(child));
    unsigned short values[2];
    CHECK(semctl(id, 0, GETALL, values) == 0 && values[0] == 1 && values[1] == 1);
    child = CHILD(CHECK(FAILS(semop(id, &(struct sembuf){0, 0, 0}, 1), EIDRM)));
    while (semctl(id, 0, GETZCNT) == 0)
        sleep_for(0.001);
    CHECK(semctl(id, 0, IPC_RMID) == 0 && !ending_of(child));
}

CASE(messages_are_chosen_by_type) {
    int id = msgget(IPC_PRIVATE, 0600);
    struct {
        long type;
        char text[8];
    } message = {0, "text"};
    for (message.type = 4; message.type > 0; message.type--)
        CHECK(msgsnd(id, &message, message.type, 0) == 0);
    CHECK(FAILS(msgrcv(id, &message, 2, 0, 0), E2BIG) && msgrcv(id, &message, 8, -3, 0) == 1);
    CHECK(msgrcv(id, &message, 8, 4, MSG_EXCEPT) == 3 &&
          msgrcv(id, &message, 1, 0, MSG_NOERROR) == 1);
    CHECK(message.type == 4 && FAILS(msgrcv(id, &message, 8, 4, IPC_NOWAIT), ENOMSG));
    CHILD(sleep_for(0.001), msgsnd(id, &message, 5, 0));
    CHECK(msgrcv(id, &message, 8, 4, 0) == 5 && !strcmp(message.text, "text"));
    CHECK(msgctl(id, IPC_RMID, NULL) == 0);
}

// Makes SERVAS's calls itself, on a chunk and at addresses that its runtime does not use.
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "../../../../guests/programs/check.h"
#include "teesim/servas.h"

#define PAGE 4096UL
#define SPARE 0xffffffc400000000
#define CALL_ALLOCATE 8
#define FRAMES 6
#define PAGES 4
#define ROUNDS 3000

enum { INVALID_PARAMETER = -3, DENIED = -4, INVALID_ADDRESS = -5 };

typedef unsigned long word;

static word value; // of the last call
static long call(word function, word first, word second, word third, word fourth) {
    register word a0 __asm__("a0") = first, a1 __asm__("a1") = second;
    register word a2 __asm__("a2") = third, a3 __asm__("a3") = fourth;
    register word a6 __asm__("a6") = function, a7 __asm__("a7") = SERVAS_EXTENSION;
    __asm__ volatile("ecall" : "+r"(a0), "+r"(a1) : "r"(a2), "r"(a3), "r"(a6), "r"(a7) : "memory");
    value = a1;
    return (long)a0;
}

static long on_frames(word function, word view, word frames, word size, word new_view) {
    return call(function, view, SERVAS_OFFERED(frames), size, new_view);
}

static word view_of(word page, word type, word protection) {
    return page | type << SERVAS_TYPE_SHIFT | protection;
}

static word new_chunk(void) {
    CHECK(call(CALL_ALLOCATE, 0, 0, 0, 0) == 0);
    return value;
}

static volatile word *map(word view, word frame) {
    union servas_request request = {
        .wish = ASK_MAP, .protection = view % 8, .pages = 1, .page_number = (long)view >> 12};
    word type = view % PAGE >> SERVAS_TYPE_SHIFT;
    CHECK(call(SERVAS_EEXIT, request.word, frame | type << 56, 0, 0) == 0 && value);
    return (word *)(view - view % PAGE);
}

static sigjmp_buf refusal;
static void note_refusal(int number) { siglongjmp(refusal, number); }

static bool loads(const volatile word *address, word *loaded) {
    if (sigsetjmp(refusal, 1))
        return false;
    *loaded = *address;
    return true;
}

static word random_view(void) {
    static const word kinds[][2] = {{RVAS_ENCLAVE, PROT_READ},
                                    {RVAS_ENCLAVE, PROT_READ | PROT_WRITE},
                                    {RVAS_ENCLAVE, PROT_READ | PROT_EXEC},
                                    {RVAS_SHARED_CODE, PROT_READ}};
    const word *kind = kinds[random() % 4];
    return view_of(SPARE + random() % PAGES * PAGE, kind[0], kind[1]);
}

// What each frame should be. A view of 0 is none.
static struct expected {
    word view, contents;
} frames[FRAMES];

static void use(struct expected *expected, word view, word frame) {
    volatile word *last = &map(view, frame)[511];
    word loaded = 0;
    CHECK(loads(last, &loaded) == (view == expected->view));
    CHECK(view != expected->view || loaded == expected->contents);
    if (view == expected->view && view & PROT_WRITE)
        *last = expected->contents = random();
}

static void call_at_random(void) {
    word chunk = new_chunk();
    signal(SIGBUS, note_refusal);
    for (int round = 0; round < ROUNDS; round++) {
        word index = random() % FRAMES, frame = chunk + index * PAGE, next = random_view();
        struct expected *expected = &frames[index];
        word view = expected->view && random() % 2 ? expected->view : random_view();
        word function = SERVAS_EPREPARE + random() % 8;
        if (function > SERVAS_EMOD) {
            use(expected, view, frame);
            continue;
        }
        bool works = function == SERVAS_EPREPARE || view == expected->view;
        CHECK(on_frames(function, view, frame, PAGE, next) == (works ? 0 : DENIED));
        if (works && function == SERVAS_EMOD)
            expected->view = next;
        else if (works)
            *expected = (struct expected){function == SERVAS_EPREPARE ? view : 0, 0};
    }
}

static void call_wrongly(void) {
    const word chunk = new_chunk(), good = view_of(SPARE, RVAS_ENCLAVE, PROT_READ | PROT_WRITE);
    const word views[] = {
        view_of(SPARE, RVAS_NORMAL, PROT_READ),
        view_of(SPARE, RVAS_MONITOR, PROT_READ),
        view_of(SPARE, RVAS_ENCLAVE, PROT_WRITE),
        view_of(SPARE, RVAS_SHARED_CODE, PROT_READ | PROT_WRITE),
        view_of(SPARE, RVAS_SHARED_DATA, PROT_READ), // outside the user range
        view_of(1UL << 40, RVAS_ENCLAVE, PROT_READ), // outside the enclave's
        good | 8,
    };
    // A device, the monitor, the host, the first enclave's metadata, and a free chunk.
    const word foreign[] = {0x10000000, 0x80000000, 0x82000000, 0x1001ff000, chunk + (64 << 20)};
    CHECK(on_frames(SERVAS_EPREPARE, good, chunk, PAGE, 0) == 0);
    *map(good, chunk) = 7;
    for (word function = SERVAS_EPREPARE; function <= SERVAS_ACCEPT; function++) {
        for (word index = 0; index < sizeof views / sizeof *views; index++) {
            CHECK(on_frames(function, views[index], chunk, PAGE, good) == INVALID_PARAMETER);
            CHECK(on_frames(SERVAS_EMOD, good, chunk, PAGE, views[index]) == INVALID_PARAMETER);
        }
        for (word index = 0; index < sizeof foreign / sizeof *foreign; index++)
            CHECK(on_frames(function, good, foreign[index], PAGE, good) == INVALID_ADDRESS);
        CHECK(on_frames(function, good, chunk + 64, PAGE, good) == INVALID_PARAMETER);
        CHECK(on_frames(function, good, chunk, -PAGE, good) == INVALID_PARAMETER);
        CHECK(on_frames(function, good, chunk, 64 << 20, good) == INVALID_ADDRESS);
    }
    // The host maps any frame in the range, but that is no offer.
    map(good + PAGE, foreign[4]);
    CHECK(call(SERVAS_EPREPARE, good + PAGE, SPARE + PAGE, PAGE, 0) == INVALID_ADDRESS);
    for (word function = SERVAS_SWAP_OUT; function <= SERVAS_RECLAIM + 1; function++)
        CHECK(call(function, 1, good, chunk, 0x82000000) != 0);
    CHECK(*(volatile word *)SPARE == 7);
}

// Into memory that has not been touched, so that the call has to wait for its page.
static void print_keys(void) {
    static _Alignas(PAGE) word key[2];
    struct agreement *agreement =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(call(SERVAS_EGETSEALKEY, (word)key, 0, 0, 0) == 0);
    printf("%016lx%016lx\n", __builtin_bswap64(key[0]), __builtin_bswap64(key[1]));
    for (word peer = 1; call(SERVAS_AGREE, peer, (word)agreement, 0, 0) == 0; peer++)
        printf("%016lx%016lx\n", agreement->secret[0], agreement->secret[1]);
    sleep_for(0.9); // so that the others still find it
}

int main(int count, char **words) {
    CHECK(count >= 2);
    if (strcmp(words[1], "random") == 0)
        call_at_random();
    if (strcmp(words[1], "wrong") == 0)
        call_wrongly();
    if (strcmp(words[1], "keys") == 0)
        print_keys();
    for (long left = count == 3 ? strtol(words[2], NULL, 10) : 0; left > 0; left--)
        CHECK(call(SERVAS_EEXIT, (union servas_request){.wish = ASK_CYCLES}.word, 0, 0, 0) == 0);
    if (strcmp(words[1], "unprepared") == 0)
        return (int)*map(view_of(SPARE, RVAS_ENCLAVE, PROT_READ), new_chunk());
    puts("done");
    return 0;
}

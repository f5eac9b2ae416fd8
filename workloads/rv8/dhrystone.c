// A synthetic loop in the manner of Dhrystone 1.1. Each pass makes fifteen small calls, one string
// copy, one string comparison and one record copy. It computes nothing useful, and like the
// original it is one file, so the optimiser may inline all of it.
#include "rv8.h"

#include <stdbool.h>
#include <string.h>

enum { TEXT_BYTES = 31, ARRAY_SIDE = 51 };

typedef enum { RED, ORANGE, YELLOW, GREEN, BLUE } Colour;

typedef struct Record {
    struct Record *link;
    Colour kind, colour;
    int number;
    char text[TEXT_BYTES];
} Record;

typedef struct {
    Record *head;
    int number;
    bool flag;
    char first_letter, second_letter;
    unsigned vector[ARRAY_SIDE];
    unsigned matrix[ARRAY_SIDE][ARRAY_SIDE];
} Globals;

static Globals globals;

static void reset_first_letter(void) {
    globals.first_letter = 'A';
    globals.flag = false;
}

static void reset_second_letter(void) { globals.second_letter = 'B'; }

static void add_with_offset(int a, int b, int *sum) { *sum = a + b + 2; }

static void adjust_number(int *number) {
    if (globals.first_letter == 'A')
        *number += 9 - globals.number;
}

static bool is_yellow(Colour colour) { return colour == YELLOW; }

static void map_colour(Colour colour, Colour *mapped) {
    *mapped = is_yellow(colour) ? colour : GREEN;
    switch (colour) {
    case RED: *mapped = RED; break;
    case ORANGE: *mapped = globals.number > 100 ? RED : GREEN; break;
    case YELLOW: *mapped = ORANGE; break;
    case GREEN: break;
    case BLUE: *mapped = YELLOW; break;
    }
}

static Colour compare_letters(char a, char b) { return a == b ? ORANGE : RED; }

static bool sorts_after(const char *a, const char *b) {
    return compare_letters(a[1], b[2]) == RED && strcmp(a, b) > 0;
}

static void update_arrays(unsigned *vector, unsigned (*matrix)[ARRAY_SIDE], int position,
                          int value) {
    int cell = position + 5;
    vector[cell] = vector[cell + 1] = value;
    vector[cell + 30] = cell;
    matrix[cell][cell] = matrix[cell][cell + 1] = cell;
    matrix[cell][cell - 1]++;
    matrix[cell + 20][cell] = vector[cell];
    globals.number = 5;
}

static void relink(Record **link) {
    if (globals.head == NULL)
        return;
    *link = globals.head->link;
    add_with_offset(10, globals.number, &globals.head->number);
}

static void update_records(Record *record) {
    Record *next = record->link;
    *next = *globals.head;
    next->number = record->number = 5;
    next->link = record->link;
    relink(&next->link);
    if (next->kind != RED) {
        *record = *next;
        return;
    }
    next->number = 6;
    map_colour(record->colour, &next->colour);
    next->link = globals.head->link;
    add_with_offset(next->number, 10, &next->number);
}

// The original never fills one of its two texts, so its comparison ends at the first character.
// Aligned, they are copied by words, as the original's are.
static _Alignas(long) const char first_text[TEXT_BYTES] = "1 SYNTHETIC WORKLOAD, THE TEXT";
static _Alignas(long) const char second_text[TEXT_BYTES] = "2 SYNTHETIC WORKLOAD, THE TEXT";

typedef struct {
    int first, second, third;
    Colour colour;
    _Alignas(long) char text[TEXT_BYTES];
} Locals;

static void run_pass(Locals *locals) {
    reset_first_letter();
    reset_second_letter();
    locals->first = 2;
    locals->second = 3;
    locals->colour = ORANGE;
    strcpy(locals->text, second_text);
    globals.flag = !sorts_after(first_text, locals->text);

    for (; locals->first < locals->second; locals->first++) {
        locals->third = 5 * locals->first - locals->second;
        add_with_offset(locals->first, locals->second, &locals->third);
    }
    update_arrays(globals.vector, globals.matrix, locals->first, locals->third);
    update_records(globals.head);

    for (char letter = 'A'; letter <= globals.second_letter; letter++)
        if (locals->colour == compare_letters(letter, 'C'))
            map_colour(RED, &locals->colour);

    locals->third = locals->second * locals->first;
    locals->second = 7 * (locals->third - locals->third / locals->first) - locals->first;
    adjust_number(&locals->first);
}

static void check_final_values(const Locals *locals, size_t passes) {
    const Record *head = globals.head, *tail = head->link;
    require(locals->first == 7 && locals->second == 39 && locals->third == 9 &&
                locals->colour == ORANGE && strcmp(locals->text, second_text) == 0,
            "wrong local variables");
    require(globals.number == 5 && globals.flag && globals.first_letter == 'A' &&
                globals.second_letter == 'B',
            "wrong global variables");
    require(globals.vector[8] == 7 && globals.vector[9] == 7 && globals.vector[38] == 8 &&
                globals.matrix[8][8] == 8 && globals.matrix[8][9] == 8 &&
                globals.matrix[28][8] == 7,
            "wrong array cells");
    require(globals.matrix[8][7] == passes, "wrong count of passes");
    require(head->number == 17 && head->colour == YELLOW && tail->number == 18 &&
                tail->colour == ORANGE && tail->link == tail && strcmp(tail->text, first_text) == 0,
            "wrong records");
}

int main(int argc, char **argv) {
    size_t passes = only_argument(argc, argv, "dhrystone PASSES");

    Record *head = allocate(sizeof *head), *tail = allocate(sizeof *tail);
    *head = (Record){.link = tail, .kind = RED, .colour = YELLOW, .number = 40};
    strcpy(head->text, first_text);
    globals.head = head;

    Locals locals = {0};
    for (size_t i = 0; i < passes; i++) {
        run_pass(&locals);
        // As if something looked at the variables, so that no pass can be merged with the next.
        __asm__ volatile("" ::"r"(&locals), "r"(&globals) : "memory");
    }
    check_final_values(&locals, passes);

    printf("dhrystone: %zu passes\n", passes);
    free(tail);
    free(head);
    return 0;
}

#include "dhrystone.h"

#include <string.h>

// For procedures that have a caller in this file.
#define OUT_OF_LINE __attribute__((noinline))

Globals globals;

void reset_first_letter(void) {
    globals.first_letter = 'A';
    globals.flag = false;
}

void reset_second_letter(void) { globals.second_letter = 'B'; }

OUT_OF_LINE void add_with_offset(int a, int b, int *sum) { *sum = a + b + 2; }

void adjust_number(int *number) {
    if (globals.first_letter == 'A')
        *number += 9 - globals.number;
}

OUT_OF_LINE bool is_yellow(Colour colour) { return colour == YELLOW; }

OUT_OF_LINE void map_colour(Colour colour, Colour *mapped) {
    *mapped = is_yellow(colour) ? colour : GREEN;
    switch (colour) {
    case RED: *mapped = RED; break;
    case ORANGE: *mapped = globals.number > 100 ? RED : GREEN; break;
    case YELLOW: *mapped = ORANGE; break;
    case GREEN: break;
    case BLUE: *mapped = YELLOW; break;
    }
}

OUT_OF_LINE Colour compare_letters(char a, char b) { return a == b ? ORANGE : RED; }

bool sorts_after(const char *a, const char *b) {
    return compare_letters(a[1], b[2]) == RED && strcmp(a, b) > 0;
}

void update_arrays(unsigned *vector, unsigned (*matrix)[ARRAY_SIDE], int position, int value) {
    int cell = position + 5;
    vector[cell] = vector[cell + 1] = value;
    vector[cell + 30] = cell;
    matrix[cell][cell] = matrix[cell][cell + 1] = cell;
    matrix[cell][cell - 1]++;
    matrix[cell + 20][cell] = vector[cell];
    globals.number = 5;
}

OUT_OF_LINE void relink(Record **link) {
    if (globals.head == NULL)
        return;
    *link = globals.head->link;
    add_with_offset(10, globals.number, &globals.head->number);
}

void update_records(Record *record) {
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

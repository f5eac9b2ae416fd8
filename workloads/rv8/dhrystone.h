// Dhrystone's data and procedures. They compute nothing useful: the mix of calls, assignments and
// branches is the workload. Compiling them apart from the main loop stops the optimiser from
// merging or dropping calls.
#pragma once

#include <stdbool.h>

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

extern Globals globals;

void reset_first_letter(void);
void reset_second_letter(void);
void add_with_offset(int a, int b, int *sum);
void adjust_number(int *number);
void map_colour(Colour colour, Colour *mapped);
Colour compare_letters(char a, char b);
bool sorts_after(const char *a, const char *b);
void update_arrays(unsigned *vector, unsigned (*matrix)[ARRAY_SIDE], int position, int value);
void update_records(Record *record);

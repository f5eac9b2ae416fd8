// A synthetic loop in the manner of Dhrystone 1.1. Each pass makes fifteen small calls, one string
// copy, one string comparison and one record copy.
#include "dhrystone.h"
#include "rv8.h"

#include <string.h>

// The two texts first differ at their twentieth character, which sets the cost of comparing them.
static const char first_text[TEXT_BYTES] = "SYNTHETIC WORKLOAD 1, THE TEXT";
static const char second_text[TEXT_BYTES] = "SYNTHETIC WORKLOAD 2, THE TEXT";

typedef struct {
    int first, second, third;
    Colour colour;
    char text[TEXT_BYTES];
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
    for (size_t i = 0; i < passes; i++)
        run_pass(&locals);
    check_final_values(&locals, passes);

    printf("dhrystone: %zu passes\n", passes);
    free(tail);
    free(head);
    return 0;
}

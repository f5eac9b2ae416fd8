#include "huffman.h"

typedef struct {
    unsigned weight, parent; // node 0 is a leaf, so a parent of 0 marks a root
} Node;

// Removes the lightest of the roots from their list, and returns it.
static unsigned take_lightest(const Node *nodes, unsigned *roots, unsigned *root_count) {
    unsigned best = 0;
    for (unsigned i = 1; i < *root_count; i++)
        if (nodes[roots[i]].weight < nodes[roots[best]].weight)
            best = i;
    unsigned lightest = roots[best];
    roots[best] = roots[--*root_count];
    return lightest;
}

// Sets the lengths from a tree in which no used symbol weighs less than `min_weight`, and returns
// the longest.
static unsigned assign_lengths(Code *code, const unsigned *frequencies, unsigned min_weight) {
    Node nodes[2 * MAX_SYMBOLS] = {0};
    unsigned roots[MAX_SYMBOLS], root_count = 0;
    for (unsigned symbol = 0; symbol < code->symbols; symbol++) {
        nodes[symbol].weight = frequencies[symbol] > min_weight ? frequencies[symbol] : min_weight;
        if (frequencies[symbol] > 0)
            roots[root_count++] = symbol;
    }
    for (unsigned parent = code->symbols; root_count > 1; parent++) {
        for (int child = 0; child < 2; child++) {
            Node *node = &nodes[take_lightest(nodes, roots, &root_count)];
            node->parent = parent;
            nodes[parent].weight += node->weight;
        }
        roots[root_count++] = parent;
    }

    unsigned longest = 0;
    for (unsigned symbol = 0; symbol < code->symbols; symbol++) {
        unsigned length = 0;
        for (unsigned node = nodes[symbol].parent; node != 0; node = nodes[node].parent)
            length++;
        if (length == 0 && frequencies[symbol] > 0)
            length = 1; // a lone symbol still takes a bit
        code->lengths[symbol] = length;
        longest = length > longest ? length : longest;
    }
    return longest;
}

void build_code(Code *code, const unsigned *frequencies, unsigned symbols, unsigned max_bits) {
    code->symbols = symbols;
    // Making rare symbols heavier flattens the tree.
    unsigned min_weight = 1;
    while (assign_lengths(code, frequencies, min_weight) > max_bits)
        min_weight *= 2;
    assign_words(code);
}

static unsigned reverse_bits(unsigned value, unsigned bits) {
    unsigned reversed = 0;
    for (; bits > 0; bits--, value >>= 1u)
        reversed = reversed << 1u | (value & 1u);
    return reversed;
}

void assign_words(Code *code) {
    unsigned word = 0;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++, word <<= 1u)
        for (unsigned symbol = 0; symbol < code->symbols; symbol++)
            if (code->lengths[symbol] == length)
                code->words[symbol] = reverse_bits(word++, length);
}

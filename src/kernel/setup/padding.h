/* Passes that find the nodes of a system from which single unknowns were removed, as at roller supports. The unknowns
 * of a node are consecutive in the caller's order, and their rows have one sparsity pattern (Ashcraft, 1995). Each row
 * gets a slot in a padded matrix that has `size` rows for every node. The same passes interleave a system that is
 * numbered unknown by unknown. */
#ifndef STARCG_KERNEL_SETUP_PADDING_H
#define STARCG_KERNEL_SETUP_PADDING_H

#include "kernel/setup/coordinates.h"

SHARED_FUNCTION bool same_pattern(const struct rows *a, int64_t first, int64_t second)
{
    const int64_t length = a->starts[first + 1] - a->starts[first];
    bool same = length > 0 && length == a->starts[second + 1] - a->starts[second];
    for (int64_t i = 0; same && i < length; i++)
        same = a->columns[a->starts[first] + i] == a->columns[a->starts[second] + i];
    return same;
}

/* All arrays but `places` and `continues` are indexed by the rows of `a`. */
struct padding {
    struct rows a;
    int32_t size;         /* at most MAX_AXES */
    bool by_unknown;      /* the caller numbers all first unknowns first, and so on */
    const int32_t *order; /* the caller's number of each row; NULL if that is the same */
    int32_t *places;      /* the inverse of row_by_node */
    uint8_t *continues;   /* the caller's row has the pattern of the one before it */
    int8_t *unknowns;     /* the row's place in its node, or -1 if the node is not whole */
    int8_t *guesses;      /* the same after a round of guessing, for all rows */
    int64_t *nodes_before;
    int32_t *slots;
    int32_t *rows_of_slots;
    double *translations; /* `size` of them for each slot */
};

/* The row's number in the caller's order, once that is taken node by node. */
SHARED_FUNCTION int64_t row_by_node(const struct padding *call, int64_t row)
{
    const int64_t given = call->order != NULL ? call->order[row] : row, nodes = call->a.count / call->size;
    return call->by_unknown ? given % nodes * call->size + given / nodes : given;
}

SHARED_FUNCTION void invert_order(const struct padding *call, int64_t row)
{
    call->places[row_by_node(call, row)] = (int32_t)row;
}

SHARED_FUNCTION void compare_patterns(const struct padding *call, int64_t original)
{
    call->continues[original] =
        call->by_unknown ? original % call->size != 0
                         : original > 0 && same_pattern(&call->a, call->places[original - 1], call->places[original]);
}

/* The number of rows in a node that begins here. */
SHARED_FUNCTION int32_t node_length(const struct padding *call, int64_t original)
{
    int32_t length = 1;
    while (length < call->size && original + length < call->a.count && call->continues[original + length])
        length++;
    return length;
}

/* Cuts a run of rows with one pattern into nodes, and counts each at its first row. */
SHARED_FUNCTION void cut_run(const struct padding *call, int64_t original)
{
    for (bool more = !call->continues[original]; more; more = original < call->a.count && call->continues[original])
        for (int32_t i = 0, length = node_length(call, original); i < length; i++, original++) {
            call->unknowns[call->places[original]] = (int8_t)(length == call->size ? i : -1);
            call->nodes_before[call->places[original]] = i == 0;
        }
}

/* Gives the node that begins at this row its slots, and its rows their guesses. A row is tied most strongly, and
 * negatively, to the same unknown of the neighbouring nodes. So a node that is not whole takes the ascending choice of
 * unknowns with the least sum. Whole neighbours alone can mislead at an edge of the body, so a second round counts the
 * others by their guesses. */
SHARED_FUNCTION void assign_slots(const struct padding *call, int64_t first)
{
    const struct rows *const a = &call->a;
    if (call->nodes_before[first + 1] == call->nodes_before[first])
        return;
    const int64_t original = row_by_node(call, first);
    const int32_t length = node_length(call, original);
    double sums[MAX_AXES][MAX_AXES] = {{0}}, least = (double)INFINITY;
    int32_t best = (1 << length) - 1;
    for (int32_t i = 0; length < call->size && i < length; i++)
        for (int64_t row = call->places[original + i], at = a->starts[row]; at < a->starts[row + 1]; at++)
            if (call->unknowns[a->columns[at]] >= 0 && a->columns[at] != row)
                sums[i][call->unknowns[a->columns[at]]] += value_at(a, at).re;
    for (int32_t choice = 1; choice < 1 << call->size; choice++) {
        int32_t count = 0;
        double sum = 0;
        for (int32_t unknown = 0; unknown < call->size; unknown++)
            sum += choice >> unknown & 1 ? sums[count++][unknown] : 0;
        best = count == length && sum < least ? choice : best;
        least = best == choice ? sum : least;
    }
    for (int32_t unknown = 0, i = 0; unknown < call->size; unknown++) {
        const int64_t slot = call->nodes_before[first] * call->size + unknown;
        const int32_t row = best >> unknown & 1 ? call->places[original + i++] : -1;
        call->rows_of_slots[slot] = row;
        if (row >= 0) {
            call->slots[row] = (int32_t)slot;
            call->guesses[row] = (int8_t)unknown;
        }
        for (int32_t mode = 0; mode < call->size; mode++)
            set_number(call->translations, slot * call->size + mode, a->parts, number_of(mode == unknown, 0));
    }
}

struct renaming {
    const int32_t *from, *names;
    int32_t *to;
};

SHARED_FUNCTION void rename_column(const struct renaming *call, int64_t at)
{
    call->to[at] = call->names[call->from[at]];
}

#endif

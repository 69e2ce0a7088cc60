/* Recursive doubling: in each round, a rank swaps its totals with the one whose number differs in one bit. The ranks
 * beyond the largest power of two hand theirs in first, and get the result last. */
#include "blocks/global_sum.h"

static int32_t rounds_of(const struct vector_layout *layout)
{
    return (int32_t)max64(log2_up((int64_t)rank_count(builder_ranks(layout->builder)) + 1) - 1, 0);
}

struct global_sum global_sum_create(struct pool *pool, const struct vector_layout *layout, int64_t count)
{
    const struct global_sum sum = {pool_letter(pool, count, sizeof(double)), pool_handles(pool, rounds_of(layout) + 1),
                                   count, builder_new_tags(layout->builder)};
    for (int32_t round = 0; sum.inboxes != NULL && round <= rounds_of(layout); round++)
        sum.inboxes[round] = pool_letter(pool, count, sizeof(double));
    return sum;
}

static void send_totals(const struct global_sum *sum, const struct vector_layout *layout, int32_t peer, int32_t round)
{
    builder_post(layout->builder, (struct message){sum->totals, peer, true, sum->first_tag + round});
}

/* totals = the peer's + kept totals. */
static void take_totals(const struct global_sum *sum, const struct vector_layout *layout, int32_t peer, int32_t round,
                        double kept)
{
    builder_post(layout->builder, (struct message){sum->inboxes[round], peer, false, sum->first_tag + round});
    submit_axpby(doubles_at(layout, SCALAR_BLOCK, sum->count), (struct linear){{1, 0}, {kept, 0}},
                 (struct part){sum->inboxes[round], 0}, (struct part){sum->totals, 0});
}

void global_sum_run(const struct global_sum *sum, const struct vector_layout *layout)
{
    const starcg_ranks *const ranks = builder_ranks(layout->builder);
    const int32_t rank = rank_of(ranks), rounds = rounds_of(layout), partner = rank ^ 1 << rounds;
    builder_vote(layout->builder);
    if (partner < rank) {
        send_totals(sum, layout, partner, rounds);
        take_totals(sum, layout, partner, rounds, 0);
        return;
    }
    if (partner < rank_count(ranks))
        take_totals(sum, layout, partner, rounds, 1);
    for (int32_t round = 0; round < rounds; round++) {
        send_totals(sum, layout, rank ^ 1 << round, round);
        take_totals(sum, layout, rank ^ 1 << round, round, 1);
    }
    if (partner < rank_count(ranks))
        send_totals(sum, layout, partner, rounds);
}

#include "krylov/iteration.h"

void add_zero(const struct cg *cg, block_vector v)
{
    EACH_BLOCK (cg->layout, block)
        submit_fill(block_target(&cg->layout, block), 0, 0, v[block]);
}

void add_copy(const struct cg *cg, block_vector from, block_vector to)
{
    EACH_BLOCK (cg->layout, block)
        submit_gather(block_target(&cg->layout, block), &from[block], 1, to[block]);
}

enum { NO_SUM = -1 };

/* Each block's share of u'v. */
static void dot(const struct cg *cg, block_vector u, block_vector v, int32_t summand)
{
    EACH_BLOCK (cg->layout, block)
        submit_dot(block_target(&cg->layout, block), u[block], v[block],
                   sums_of(&cg->reduction, &cg->layout, block, summand));
}

static void apply_rule(const struct cg *cg, enum cg_rule rule)
{
    reduce(&cg->reduction, &cg->layout, (struct rules){{rule}});
}

/* product = A v, and each block's share of v'Av. */
static void multiply(const struct cg *cg, block_vector v, block_vector ghosts, block_vector product, int32_t summand)
{
    if (cg->matrix == NULL) {
        context_apply(cg->multiplier, v, product);
        if (summand != NO_SUM)
            dot(cg, v, product, summand);
        return;
    }
    EACH_BLOCK (cg->layout, block)
        multiply_block(&cg->layout, cg->matrix, block, v, ghosts, product,
                       summand != NO_SUM ? sums_of(&cg->reduction, &cg->layout, block, summand)
                                         : (struct sum_handles){0});
}

/* The same for a vector whose ghosts the blocks have yet to get. */
static void exchange_and_multiply(const struct cg *cg, block_vector v, block_vector product, int32_t summand)
{
    if (cg->matrix != NULL) {
        export_boundaries(&cg->layout, cg->matrix, &cg->halo, v, NULL);
        import_boundaries(&cg->layout, cg->matrix, &cg->halo);
    }
    multiply(cg, v, cg->halo.ghosts, product, summand);
}

/* r -= alpha q, and each block's share of r'r and, for Jacobi, of r'z. */
static void update_residual(const struct cg *cg)
{
    EACH_BLOCK (cg->layout, block)
        submit_update_residual(block_target(&cg->layout, block), cg->q[block],
                               cg->inverse_diagonal ? cg->inverse_diagonal[block] : NULL, cg->r[block],
                               sums_of(&cg->reduction, &cg->layout, block, 0));
}

/* Jacobi's z is r times the weights, which the steps that read it apply. */
static block_vector z_of(const struct cg *cg)
{
    return cg_stores_z(cg) ? cg->z : cg->r;
}

/* x += alpha p, p = z + beta p. */
static void update_direction(const struct cg *cg, enum cg_phase phase)
{
    EACH_BLOCK (cg->layout, block)
        submit_update_direction(block_target(&cg->layout, block), phase, cg->reduction.state, z_of(cg)[block],
                                cg->jacobi ? cg->inverse_diagonal[block] : NULL, cg->x[block], cg->p[block]);
}

/* z = M r, and each block's share of r'z. */
static void precondition(const struct cg *cg, int32_t summand)
{
    if (cg->users != NULL)
        context_apply(cg->users, cg->r, cg->z);
    else
        precond_apply(cg->built_in, cg->reduction.state, cg->r, cg->z);
    dot(cg, cg->r, cg->z, summand);
}

/* ---- The classic method ---- */

/* What the other blocks need of z. Each keeps its own ghosts of p up to date from that, which saves an exchange. */
static void offer_z(const struct cg *cg)
{
    if (cg->matrix != NULL)
        export_boundaries(&cg->layout, cg->matrix, &cg->halo, z_of(cg), cg->jacobi ? cg->inverse_diagonal : NULL);
}

static void update_ghosts(const struct cg *cg)
{
    if (cg->matrix == NULL)
        return;
    import_boundaries(&cg->layout, cg->matrix, &cg->halo);
    EACH_BLOCK (cg->layout, block)
        submit_update_direction(ghost_target(&cg->layout, cg->matrix, block), PHASE_RUNNING, cg->reduction.state,
                                cg->halo.ghosts[block], NULL, NULL, cg->p_ghosts[block]);
}

/* beta = r'z / previous r'z. */
static void find_beta(const struct cg *cg)
{
    precondition(cg, 0);
    offer_z(cg);
    apply_rule(cg, RULE_RZ);
}

static void open_classic(const struct cg *cg)
{
    for (int32_t block = 0; cg->matrix != NULL && block < cg->layout.partition->blocks; block++)
        submit_fill(ghost_target(&cg->layout, cg->matrix, block), 0, 0, cg->p_ghosts[block]);
    if (cg_stores_z(cg))
        find_beta(cg);
    else
        offer_z(cg);
}

/* Between ranks, z's boundaries travel during the last reduction and the update of x and p. Within one, the ghosts come
 * first, which keeps that update in the product's task. */
static void iterate_classic(const struct cg *cg)
{
    const bool overlapped = builder_ranks(cg->layout.builder) != NULL;
    if (overlapped)
        update_direction(cg, PHASE_RUNNING);
    update_ghosts(cg);
    if (!overlapped)
        update_direction(cg, PHASE_RUNNING);
    multiply(cg, cg->p, cg->p_ghosts, cg->q, 0);
    apply_rule(cg, RULE_ALPHA); /* alpha = r'z / p'q */
    update_residual(cg);
    if (cg_stores_z(cg)) {
        apply_rule(cg, RULE_TEST);
        find_beta(cg);
    } else {
        offer_z(cg);
        apply_rule(cg, RULE_BETA);
    }
}

/* ---- Chronopoulos and Gear's method: it multiplies z instead of p, so all sums can be taken at once ---- */

/* z = M r and w = A z. The rules are for the sums so far, of which there are `count`. */
static void finish_round(const struct cg *cg, struct rules rules, int32_t count)
{
    if (cg_stores_z(cg)) {
        precondition(cg, count);
        rules.each[count++] = RULE_RZ;
    }
    for (int32_t block = 0; cg->jacobi && block < cg->layout.partition->blocks; block++)
        submit_convert(block_target(&cg->layout, block), (struct conversion){1, 0, cg->layout.type, 0},
                       cg->reduction.state, cg->r[block], cg->inverse_diagonal[block], cg->z[block]);
    exchange_and_multiply(cg, cg->jacobi ? cg->z : z_of(cg), cg->w, count);
    rules.each[count] = RULE_DELTA;
    reduce(&cg->reduction, &cg->layout, rules);
}

static void iterate_with_one_sum(const struct cg *cg)
{
    update_direction(cg, PHASE_RUNNING);
    EACH_BLOCK (cg->layout, block) /* q = w + beta q, which is A p */
        submit_update_direction(block_target(&cg->layout, block), PHASE_RUNNING, cg->reduction.state, cg->w[block],
                                NULL, NULL, cg->q[block]);
    update_residual(cg);
    finish_round(cg, (struct rules){{cg_stores_z(cg) ? RULE_TEST : RULE_BETA}}, 1);
}

/* ---- Either ---- */

void add_opening(const struct cg *cg, enum method_choice method)
{
    add_zero(cg, cg->p);
    if (method == METHOD_CG) {
        open_classic(cg);
        return;
    }
    add_zero(cg, cg->q);
    finish_round(cg, (struct rules){{RULE_NONE}}, 0);
}

void add_iteration(const struct cg *cg, enum method_choice method)
{
    if (method == METHOD_CG)
        iterate_classic(cg);
    else
        iterate_with_one_sum(cg);
}

void add_last_step(const struct cg *cg, enum cg_phase phase)
{
    update_direction(cg, phase);
}

void add_product_with_x(const struct cg *cg)
{
    exchange_and_multiply(cg, cg->x, cg->q, NO_SUM);
}

void add_residual(const struct cg *cg)
{
    add_copy(cg, cg->b, cg->r);
    update_residual(cg);
    apply_rule(cg, RULE_STORE);
}

void add_square(const struct cg *cg, block_vector v)
{
    dot(cg, v, v, 0);
    apply_rule(cg, RULE_STORE);
}

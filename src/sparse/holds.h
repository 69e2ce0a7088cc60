/* Finds the stiff parts of a definite matrix that only soft ones hold in place: penalty ties, floating conductors,
 * inclusions. Such a part can move as a whole and leave almost no residual, even after scaling by the diagonal.
 *
 * A row's hold is about the stiffness that resists this. A residual r_i can then stand for an error of r_i / hold_i,
 * where the diagonal suggests r_i / a_ii. The ratio a_ii / hold_i is the row's contrast. */
#ifndef STARCG_SPARSE_HOLDS_H
#define STARCG_SPARSE_HOLDS_H

#include "sparse/survey.h"

struct holds {
    bool known;
    double contrast; /* the largest on any rank; 0 if every row is firmly held */
    double *values;  /* for each owned row, and infinite if it is firmly held; NULL if the contrast is 0 */
};

/* Collective, for a stored matrix that is Hermitian and definite. If its rows are on a GPU, that does the search, in a
 * task of `worker` unless this is negative. The result does not depend on the device, the ranks or the threads. Free it
 * after a failure too. */
starcg_status find_holds(const starcg_matrix *matrix, const struct diagonal *diagonal, const struct gpu_rows *on_gpu,
                         int32_t worker, struct holds *holds);

/* Frees the values, and zeroes the struct. */
void holds_free(struct holds *holds);

#endif

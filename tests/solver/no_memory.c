/* Each of starcg's own allocations fails in turn. A build with a leak checker also shows that nothing is lost. */
#include <unistd.h>

#include "base/error.h"
#include "precond/cholesky/loader.h"
#include "tests/support/failing.h"
#include "tests/support/solving.h"

struct job {
    const char *source, *blocks, *precision, *precond;
    starcg_options *options;
    starcg_matrix *matrix;
    starcg_array *b;
    starcg_solver *solver;
};

static starcg_status read_and_solve(struct job *job)
{
    static double b[2 * 729] = {1}, x[2 * 729];
    double rows = 0;
    TRY(starcg_options_create(&job->options));
    TRY(starcg_options_set(job->options, "blocks", job->blocks));
    TRY(starcg_options_set(job->options, "precision", job->precision));
    TRY(starcg_options_set(job->options, "precond", job->precond));
    TRY(starcg_options_set(job->options, "reorder", strstr(job->source, "mesh") != NULL ? "rcm" : "auto"));
    TRY(starcg_matrix_read(job->source, job->options, &job->matrix));
    TRY(starcg_matrix_number(job->matrix, "rows", &rows));
    TRY(starcg_solver_create(job->matrix, job->options, &job->solver));
    TRY(starcg_solve(job->solver, STARCG_DOUBLE, 2, b, (int64_t)rows, x, (int64_t)rows, 0));
    if (job->source[0] != '/')
        return STARCG_OK;
    TRY(starcg_array_read(job->source, job->options, 3, &job->b));
    if (strstr(job->source, "lower") != NULL)
        TRY(starcg_solver_update_values(job->solver, STARCG_DOUBLE, 4, (double[]){5, 1, 5, 5}, STARCG_KEEP_NOTHING));
    return starcg_solve(job->solver, STARCG_DOUBLE, 1, starcg_array_data(job->b, NULL, NULL, NULL), 3, x, 3, 0);
}

static bool survives(const char *source, const char *blocks, const char *precision, const char *precond)
{
    for (int64_t allowed = 0;; allowed++) {
        struct job job = {.source = source, .blocks = blocks, .precision = precision, .precond = precond};
        countdown = allowed;
        const starcg_status status = read_and_solve(&job);
        const bool failed = atomic_exchange(&countdown, INT64_MAX) < 0;
        const bool truthful =
            failed ? status == STARCG_NO_MEMORY && strstr(starcg_last_error(), "memory") : status == STARCG_OK;
        if (!truthful || !failed)
            tap_note("after %lld allocations: status %d, '%s'", (long long)allowed, status,
                     failed ? starcg_last_error() : "");
        starcg_solver_free(job.solver);
        starcg_array_free(job.b);
        starcg_matrix_free(job.matrix);
        starcg_options_free(job.options);
        if (!truthful || !failed)
            return truthful && allowed > 20;
    }
}

static void try_file(const char *folder, const char *name, const char *text, const starcg_matrix *matrix)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *const file = text != NULL ? fopen(path, "w") : NULL;
    MUST(text != NULL && (file == NULL || fputs(text, file) < 0 || fclose(file)));
    if (text == NULL && starcg_matrix_write(matrix, path) != STARCG_OK) {
        MUST(strstr(starcg_last_error(), "libarchive") == NULL);
        tap_skip(name, "no libarchive");
        return;
    }
    tap_result(survives(path, "1", "double", "auto"), "%s, read and solved", name);
    MUST(unlink(path));
}

int main(void)
{
    static const char *const files[][2] = {
        {"lower.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n2 2 4\n2 1 1\n1 1 4\n3 3 4\n"},
        {"scattered.mtx",
         "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n2 2 4\n2 1 1\n1 1 4\n3 3 4\n2 3 1\n"},
        {"array.mtx", "%%MatrixMarket matrix array real symmetric\n3 3\n4\n1\n0\n4\n0\n4\n"},
        {"dirichlet.txt", "2 0 0\n-1 4 -1\n0 -1 4\n"},
        {"triplets.csv", "row,col,value\n1,1,4\n2,2,4\n3,3,4\n"},
        {"with_rhs.rsa", "title\n4 1 1 1 1\nRSA 3 3 3 0\n(4I2) (3I2) (3F4.1) (3F4.1)\nF 1\n 1 2 3 4\n 1 2 3\n 4.0 4.0 "
                         "4.0\n 1.0 2.0 3.0\n"},
        {"a.petsc", NULL},
        {"a.mtx.gz", NULL},
        {"a.npz", NULL}};
    char folder[] = "/tmp/starcg-test-XXXXXX";
    starcg_matrix *matrix = NULL;
    const int32_t places[] = {0, 1, 2};
    MUST(mkdtemp(folder) == NULL);
    MUST(starcg_matrix_from_coo(3, 3, 3, places, places, STARCG_DOUBLE, (double[]){1, 2, 3}, 0, &matrix));
    MUST(starcg_init(1, 0));
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        try_file(folder, files[i][0], files[i][1], matrix);
    tap_result(survives("gen:mesh:9", "3", "single", "auto"),
               "a generator, reordered, in blocks and in single precision");
    tap_result(survives("gen:elasticity:2", "1", "double", "auto"), "a generator with coordinates");
    tap_result(survives("grid:4", "2", "double", "auto"), "the grid operator");
    tap_result(survives("grid:4:order8", "2", "double", "amg"), "the grid operator's preconditioning matrix");
    tap_result(survives("gen:poisson5:17", "2", "double", "amg"), "multigrid");
    if (cholesky_module_exists())
        tap_result(survives("gen:elasticity:3", "2", "double", "cholesky"), "a Cholesky factor");
    else
        tap_skip("a Cholesky factor", "built without CHOLMOD");
    tap_result(survives("gen:poisson5:3", "2", "double", "ic"), "incomplete Cholesky");
    starcg_matrix_free(matrix);
    MUST(starcg_finalize() || rmdir(folder));
    return tap_done();
}

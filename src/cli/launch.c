#include "cli/launch.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/progress.h"
#include "starcg/ranks.h"

static starcg_ranks *ranks;

int32_t ranks_in_job(void)
{
    int32_t count = 1;
    if (ranks != NULL)
        starcg_ranks_place(ranks, NULL, &count);
    return count;
}

bool is_first_rank(void)
{
    int32_t rank = 0;
    if (ranks != NULL)
        starcg_ranks_place(ranks, &rank, NULL);
    return rank == 0;
}

enum exit_code gather_from_ranks(const void *own, size_t size, void **all)
{
    if ((*all = calloc((size_t)ranks_in_job(), size)) == NULL)
        return complain(EXIT_MACHINE, "out of memory for the report");
    memcpy(*all, own, size);
    return ranks != NULL ? check(starcg_ranks_gather(ranks, own, size, *all)) : EXIT_SOLVED;
}

enum exit_code sum_over_ranks(double *numbers, int32_t count)
{
    double *all = NULL;
    const enum exit_code code = gather_from_ranks(numbers, (size_t)count * sizeof *numbers, (void **)&all);
    for (int64_t i = 0; code == EXIT_SOLVED && all != NULL && i < (int64_t)count * ranks_in_job(); i++)
        numbers[i % count] = all[i] + (i < count ? 0 : numbers[i % count]);
    free(all);
    return code;
}

bool is_file_source(const char *source)
{
    return strncmp(source, "gen:", strlen("gen:")) != 0 && strncmp(source, "grid:", strlen("grid:")) != 0 &&
           strncmp(source, "op:", strlen("op:")) != 0;
}

starcg_status read_source(const char *source, const struct arguments *arguments, starcg_matrix **matrix)
{
    return ranks != NULL ? starcg_matrix_read_rows(ranks, source, arguments->options, matrix)
                         : starcg_matrix_read(source, arguments->options, matrix);
}

starcg_status read_matrix(const struct arguments *arguments, starcg_matrix **matrix)
{
    progress_reading(arguments);
    return read_source(arguments->matrix, arguments, matrix);
}

starcg_status write_array(const starcg_array *array, const char *path)
{
    return ranks != NULL ? starcg_array_write_rows(ranks, array, path) : starcg_array_write(array, path);
}

/* How many processes a launcher says that it has started, and in which variable: that of Open MPI, of MPICH and its
 * kin, or of srun. A batch script's own process has none of them. */
struct launcher {
    const char *variable;
    long processes;
};

static struct launcher find_launcher(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *const size = getenv(names[i]);
        if (size != NULL)
            return (struct launcher){names[i], strtol(size, NULL, 10)};
    }
    return (struct launcher){"", 1};
}

/* Without a process manager to talk to, Open MPI aborts under srun. */
static bool lacks_process_manager(struct launcher launcher)
{
    return strncmp(launcher.variable, "SLURM", strlen("SLURM")) == 0 && getenv("PMIX_RANK") == NULL &&
           getenv("PMI_RANK") == NULL;
}

static enum exit_code refuse_launcher(struct launcher launcher, const char *finding)
{
    return complain(EXIT_BAD_INPUT,
                    "%s is %ld, but %s. Use the mpirun of the MPI that starcg was built with, or srun --mpi=pmix; "
                    "or give --mpi off to run each process alone",
                    launcher.variable, launcher.processes, finding);
}

/* It is needed before the options are parsed. */
static const char *mpi_choice(int argc, char **argv)
{
    const char *choice = "auto";
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strncmp(argv[i], "--mpi=", strlen("--mpi=")) == 0)
            choice = argv[i] + strlen("--mpi=");
        else if (strcmp(argv[i], "--mpi") == 0 && i + 1 < argc)
            choice = argv[i + 1];
    return choice;
}

static uint64_t hashed(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    while (*text++ != '\0');
    return hash;
}

/* Processes with different command lines or folders are separate jobs, unless all of them insist. */
static enum exit_code find_together(int argc, char **argv, bool insists, bool *together)
{
    char folder[PATH_MAX];
    uint64_t own[2] = {hashed(1, getcwd(folder, sizeof folder) != NULL ? folder : ""), insists}, (*all)[2] = NULL;
    bool alike = true;
    for (int i = 1; i < argc; i++)
        own[0] = hashed(own[0], argv[i]);
    const enum exit_code code = gather_from_ranks(own, sizeof own, (void **)&all);
    for (int32_t rank = 0; code == EXIT_SOLVED && all != NULL && rank < ranks_in_job(); rank++) {
        alike = alike && all[rank][0] == own[0];
        insists = insists && all[rank][1];
    }
    free(all);
    *together = alike || insists;
    return code;
}

/* The report is flushed while MPI runs, since a launcher kills the other ranks once one has ended with a failure. */
static enum exit_code solve_together(int argc, char **argv, enum exit_code (*dispatch)(int argc, char **argv))
{
    char message[4096] = "";
    keep_errors_in(message, sizeof message);
    enum exit_code code = dispatch(argc, argv);
    const starcg_status status = starcg_ranks_agree(ranks,
                                                    code == EXIT_BAD_INPUT ? STARCG_INVALID
                                                    : code == EXIT_MACHINE ? STARCG_IO_ERROR
                                                                           : STARCG_OK,
                                                    message);
    if (is_first_rank())
        keep_errors_in(NULL, 0);
    code = status != STARCG_OK ? check(status) : code;
    keep_errors_in(NULL, 0);
    fflush(stdout);
    starcg_ranks_agree(ranks, STARCG_OK, NULL);
    return code;
}

enum exit_code launch(int argc, char **argv, enum exit_code (*dispatch)(int argc, char **argv))
{
    const char *const choice = mpi_choice(argc, argv), *const command = argc > 1 ? argv[1] : "";
    const bool insists = strcmp(choice, "on") == 0;
    const struct launcher launcher = find_launcher();
    bool together = false;
    if (strcmp(choice, "off") == 0 || (!insists && launcher.processes <= 1) ||
        (*command == '-' && lacks_process_manager(launcher)))
        return dispatch(argc, argv);
    if (!insists && machine_number("mpi") == 0) {
        fputs("starcg: warning: this starcg was built without MPI, so each process runs alone\n", stderr);
        return dispatch(argc, argv);
    }
    if (lacks_process_manager(launcher))
        return refuse_launcher(launcher, "srun offers MPI no process manager");
    STEP(check(starcg_ranks_start(&ranks)));
    enum exit_code code = launcher.processes > 1 && ranks_in_job() == 1 && *command != '-'
                              ? refuse_launcher(launcher, "MPI sees this process alone")
                              : find_together(argc, argv, insists, &together);
    const bool solves = together && strcmp(command, "solve") == 0, runs = !together || is_first_rank();
    if (code == EXIT_SOLVED && solves)
        code = solve_together(argc, argv, dispatch);
    starcg_ranks_free(ranks);
    ranks = NULL;
    return code == EXIT_SOLVED && runs && !solves ? dispatch(argc, argv) : code;
}

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/launch.h"

enum {
    REPORT_FLAGS = 1 << FLAG_JSON | 1 << FLAG_MPI | 1 << FLAG_HELP,
    CONVERT_FLAGS = 1 << FLAG_RHS_OUTPUT | 1 << FLAG_COORDINATES_OUTPUT,
    TUNE_FLAGS = 1 << FLAG_RHS | 1 << FLAG_COORDINATES | 1 << FLAG_NULLSPACE | 1 << FLAG_PRECONDITIONING |
                 1 << FLAG_BUDGET | 1 << FLAG_QUIET,
    SOLVE_FLAGS = ((1 << FLAGS) - 1) & ~CONVERT_FLAGS & ~(1 << FLAG_BUDGET | 1 << FLAG_PATTERN)
};

static const struct command commands[] = {
    {"solve",
     "Solve A x = b by conjugate gradients or another Krylov method",
     "  starcg solve gen:poisson7:64\n"
     "  starcg solve A.mtx -b b.mtx -o x.mtx --rtol 1e-10 --plot residuals.svg\n"
     "  starcg solve K.mtx -b f.mtx --precond amg --coordinates nodes.csv --json\n"
     "  mpirun -np 2 --bind-to none starcg solve A.mtx -b b.mtx -o x.mtx\n",
     {"MATRIX"},
     true,
     SOLVE_FLAGS,
     run_solve},
    {"info",
     "Describe a matrix or vector file",
     "  starcg info A.mtx\n"
     "  starcg info gen:mesh:20 --plot pattern.svg\n",
     {"MATRIX"},
     false,
     1 << FLAG_PATTERN | REPORT_FLAGS,
     run_info},
    {"convert",
     "Write a matrix as OUT's extension says: .mtx, .petsc or .npz",
     "  starcg convert A.mtx A.petsc\n"
     "  starcg convert gen:elasticity:10 K.mtx --coordinates nodes.csv\n",
     {"MATRIX", "OUT"},
     false,
     CONVERT_FLAGS | 1 << FLAG_UNKNOWNS | REPORT_FLAGS,
     run_convert},
    {"tune",
     "Time preconditioners, devices, policies and cuts, and print the best",
     "  starcg tune A.mtx --budget 3 --precond jacobi\n",
     {"MATRIX"},
     true,
     TUNE_FLAGS | REPORT_FLAGS,
     run_tune},
    {"machine",
     "Show the cores, GPUs and StarPU that starcg can use",
     "  starcg machine --json\n",
     {NULL},
     false,
     REPORT_FLAGS,
     run_machine},
};

enum { COMMANDS = sizeof commands / sizeof *commands };

static void print_help(void)
{
    puts("usage: starcg COMMAND [options]\n");
    for (const struct command *command = commands; command < commands + COMMANDS; command++)
        printf("  %-8s %-6s %-4s %s\n", command->name, command->operands[0] ? command->operands[0] : "",
               command->operands[1] ? command->operands[1] : "", command->summary);
    puts("\nexamples:\n  starcg solve gen:poisson7:64\n  starcg solve A.mtx -b b.mtx -o x.mtx\n\n"
         "starcg COMMAND --help lists a command's options, and starcg --version gives the version.");
}

static enum exit_code print_policies(void)
{
    if (!is_first_rank())
        return EXIT_SOLVED;
    puts("STARPU_SCHED takes one of these scheduling policies:\n");
    for (int32_t i = 0; *machine_text("policy", i) != '\0'; i++)
        printf("  %-26s %s\n", machine_text("policy", i), machine_text("policy_description", i));
    puts("\nSTARPU_SCHED_LIB names a library with more. starcg tune times the most useful on your matrix.");
    return EXIT_SOLVED;
}

static bool asks_for_policies(void)
{
    const char *const policy = getenv("STARPU_SCHED");
    return policy != NULL && strcmp(policy, "help") == 0;
}

static enum exit_code run_command(const struct command *command, int argc, char **argv)
{
    struct arguments arguments = {0};
    enum exit_code code = check(starcg_options_create(&arguments.options));
    if (code == EXIT_SOLVED)
        code = parse_arguments(command, argc, argv, &arguments);
    if (code == EXIT_SOLVED && arguments.flags[FLAG_HELP] == NULL)
        code = command->run(&arguments);
    else if (code == EXIT_SOLVED && is_first_rank())
        print_command_help(command);
    starcg_options_free(arguments.options);
    return code;
}

static enum exit_code dispatch(int argc, char **argv)
{
    const char *const word = argc > 1 ? argv[1] : "";
    char names[128] = "";
    if (asks_for_policies() && strcmp(word, "--version") != 0)
        return print_policies();
    for (const struct command *command = commands; command < commands + COMMANDS; command++) {
        if (strcmp(word, command->name) == 0)
            return run_command(command, argc - 1, argv + 1);
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", command > commands ? ", " : "",
                 command->name);
    }
    if (strcmp(word, "--version") == 0)
        printf("starcg %s\n", starcg_version());
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_help();
    else
        return complain(EXIT_BAD_INPUT, "expected a command (%s), found '%s'; see starcg --help", names, word);
    return EXIT_SOLVED;
}

int main(int argc, char **argv)
{
    /* Before parsing, so that an error in an earlier option is JSON too. */
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--json") == 0)
            report_errors_as_json(true);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error to report */
    /* One solve keeps few streams busy, and each of CUDA's eight work queues costs host memory and time to start. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
    const enum exit_code code = launch(argc, argv, dispatch);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return (int)code;
    fprintf(stderr, "starcg: cannot write the report: %s\n", strerror(errno));
    return EXIT_MACHINE;
}

/* starcg info */
#include <stdio.h>

#include "cli/json.h"
#include "cli/launch.h"
#include "cli/outputs.h"
#include "cli/progress.h"

static const char *field_of(const starcg_matrix *matrix)
{
    return matrix_number(matrix, "pattern") != 0   ? "pattern"
           : matrix_number(matrix, "complex") != 0 ? "complex"
                                                   : "real";
}

enum { MOST_ENCODINGS = 32 };

/* What takes a pass over the matrix, and so may fail. */
struct findings {
    double symmetric, bytes;
    int64_t encoded[MOST_ENCODINGS];
};

static void print_json(const starcg_matrix *matrix, const struct findings *findings)
{
    static const char *const names[] = {"rows",           "cols",           "nonzeros",     "frobenius_norm",
                                        "min_row_length", "max_row_length", "min_diagonal", "max_diagonal",
                                        "rhs_columns",    "dofs_per_node"};
    struct json json = json_start();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        json_number(&json, names[i], matrix_number(matrix, names[i]));
    json_text(&json, "field", field_of(matrix));
    json_flag(&json, "symmetric", findings->symmetric != 0);
    json_number(&json, "bytes_per_nonzero", findings->bytes / matrix_number(matrix, "nonzeros"));
    json_open(&json, "encodings", '{');
    for (int32_t i = 0; i < MOST_ENCODINGS; i++)
        if (findings->encoded[i] > 0)
            json_number(&json, starcg_encoding_name(i), (double)findings->encoded[i]);
    json_close(&json, '}');
    json_finish(&json);
}

static void print_storage(double nonzeros, const struct findings *findings)
{
    const char *separator = ":";
    printf("storage         %.3g bytes a nonzero", findings->bytes / nonzeros);
    for (int32_t i = 0; i < MOST_ENCODINGS; i++)
        if (findings->encoded[i] > 0) {
            printf("%s %.3g%% %s", separator, 100 * (double)findings->encoded[i] / nonzeros, starcg_encoding_name(i));
            separator = ",";
        }
    putchar('\n');
}

static void print_text(const starcg_matrix *matrix, const struct findings *findings)
{
    printf("size            %.0f x %.0f, %s, %s%s\n", matrix_number(matrix, "rows"), matrix_number(matrix, "cols"),
           field_of(matrix), findings->symmetric != 0 ? "" : "not ",
           matrix_number(matrix, "complex") != 0 ? "Hermitian" : "symmetric");
    printf("nonzeros        %.0f, from %.0f to %.0f in a row\n", matrix_number(matrix, "nonzeros"),
           matrix_number(matrix, "min_row_length"), matrix_number(matrix, "max_row_length"));
    printf("diagonal        from %.6g to %.6g\n", matrix_number(matrix, "min_diagonal"),
           matrix_number(matrix, "max_diagonal"));
    printf("Frobenius norm  %.10g\n", matrix_number(matrix, "frobenius_norm"));
    if (matrix_number(matrix, "nonzeros") > 0)
        print_storage(matrix_number(matrix, "nonzeros"), findings);
    if (matrix_number(matrix, "dofs_per_node") > 0)
        printf("nodes           of %.0f unknowns\n", matrix_number(matrix, "dofs_per_node"));
    if (matrix_number(matrix, "rhs_columns") > 0)
        printf("stored rhs      %.0f\n", matrix_number(matrix, "rhs_columns"));
}

enum exit_code run_info(const struct arguments *arguments)
{
    starcg_matrix *matrix = NULL;
    struct findings findings;
    const char *const plot = arguments->flags[FLAG_PATTERN];
    STEP(check_outputs(arguments));
    STEP(check(read_matrix(arguments, &matrix)));
    enum exit_code code = check(starcg_matrix_number(matrix, "symmetric", &findings.symmetric));
    if (code == EXIT_SOLVED)
        code = check(starcg_matrix_storage(matrix, &findings.bytes, MOST_ENCODINGS, findings.encoded));
    if (code == EXIT_SOLVED && plot != NULL)
        code = check(starcg_matrix_write_plot(matrix, arguments->matrix, plot));
    progress_end();
    make_way_for_report(arguments);
    if (code == EXIT_SOLVED)
        (arguments->flags[FLAG_JSON] != NULL ? print_json : print_text)(matrix, &findings);
    starcg_matrix_free(matrix);
    return code;
}

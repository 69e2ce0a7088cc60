/* Chooses among the members of an archive. The SuiteSparse collection ships NAME/NAME.mtx or .rb, with right-hand sides
 * in NAME/NAME_b.mtx, notes in NAME/NAME.txt, and other data in NAME/NAME_*. */
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "base/error.h"
#include "io/archive.h"
#include "io/finish.h"
#include "io/formats/npz.h"
#include "io/recognise.h"

enum member_kind { MEMBER_EXTRA, MEMBER_MAIN, MEMBER_RHS };

struct bundle {
    const char *name;
    struct request request;
    struct contents *main, rhs;
    char paths[MEMBER_RHS + 1][256]; /* of the members read, by kind */
    struct npz npz;
};

static const char *base_name(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static enum member_kind kind_of(const char *path)
{
    const char *const name = base_name(path), *folder = name - (name > path), *const dot = strrchr(name, '.');
    const size_t stem = strcspn(name, ".");
    while (folder > path && folder[-1] != '/')
        folder--;
    const size_t length = name > path ? (size_t)(name - 1 - folder) : 0;
    if (*name == '.' || strncasecmp(name, "readme", 6) == 0 || strncasecmp(name, "licen", 5) == 0)
        return MEMBER_EXTRA;
    if (length == 0 || strncmp(name, folder, length) != 0 || (name[length] != '_' && name[length] != '.'))
        return stem > 2 && strncmp(name + stem - 2, "_b", 2) == 0 ? MEMBER_RHS : MEMBER_MAIN;
    if (strncmp(name + length, "_b.", 3) == 0)
        return MEMBER_RHS;
    return name[length] == '_' || (dot != NULL && strcmp(dot, ".txt") == 0) ? MEMBER_EXTRA : MEMBER_MAIN;
}

static starcg_status take_member(struct input *member, const char *path, void *context)
{
    struct bundle *const bundle = context;
    bool taken = false;
    if (strcmp(path, "[Content_Types].xml") == 0 || strcmp(path, "mimetype") == 0 ||
        strncmp(path, "docProps/", 9) == 0 || strncmp(path, "xl/", 3) == 0)
        return FAIL(STARCG_INVALID, "%s: expected a matrix or vectors, found a spreadsheet; save it as CSV",
                    bundle->name);
    TRY(npz_offer(&bundle->npz, member, path, &taken));
    const enum member_kind kind = taken ? MEMBER_EXTRA : kind_of(path);
    if (kind == MEMBER_EXTRA)
        return STARCG_OK;
    if (bundle->paths[kind][0] != '\0')
        return FAIL(STARCG_INVALID, "%s: expected one matrix, found %s and %s; unpack it and name one", bundle->name,
                    bundle->paths[kind], path);
    snprintf(bundle->paths[kind], sizeof bundle->paths[kind], "'%s'", path);
    struct request request = bundle->request;
    request.sink = kind == MEMBER_MAIN ? request.sink : NULL;
    request.share = WHOLE;
    return read_contents(member, request, kind == MEMBER_MAIN ? bundle->main : &bundle->rhs);
}

static starcg_status read_members(struct input *input, struct bundle *bundle)
{
    struct contents *const main = bundle->main;
    TRY(each_member(input, take_member, bundle));
    const bool has_main = bundle->paths[MEMBER_MAIN][0] != '\0', has_rhs = bundle->paths[MEMBER_RHS][0] != '\0';
    if (npz_count(&bundle->npz) > 0)
        return !has_main && !has_rhs
                   ? npz_finish(input->name, &bundle->npz, main)
                   : FAIL(STARCG_INVALID, "%s: expected only the arrays of scipy.sparse.save_npz, found also %s",
                          input->name, bundle->paths[has_main ? MEMBER_MAIN : MEMBER_RHS]);
    if (!has_main && !has_rhs)
        return FAIL(STARCG_INVALID, "%s: expected a matrix in the archive, found none", input->name);
    if (!has_main) {
        *main = bundle->rhs;
        bundle->rhs = (struct contents){0};
    }
    if (!has_main || !has_rhs || main->attached.rhs != NULL)
        return STARCG_OK;
    const int64_t rows = main->dense != NULL ? main->dense->rows : main->entries.rows;
    if (main->dense == NULL)
        TRY(check_backed(input->name, rows, main->entries.count + entry_sink_count(bundle->request.sink)));
    return finish_vectors(input->name, rows, &bundle->rhs, &main->attached.rhs);
}

starcg_status read_bundle(struct input *input, struct request request, struct contents *contents)
{
    struct bundle bundle = {.name = input->name, .request = request, .main = contents, .npz.share = request.share};
    const starcg_status status = read_members(input, &bundle);
    contents_free(&bundle.rhs);
    npz_free(&bundle.npz);
    return status;
}

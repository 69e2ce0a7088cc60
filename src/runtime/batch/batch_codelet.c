#include "runtime/batch/batch_codelet.h"

#include <pthread.h>

#include "base/memory.h"

static double read_foreseen(struct starpu_task *task, struct starpu_perfmodel_arch *arch, unsigned implementation)
{
    (void)implementation;
    return ((const struct foreseen *)task->cl_arg)
        ->microseconds[arch->devices[0].type == STARPU_CUDA_WORKER ? ON_GPU : ON_CPU];
}

struct starpu_perfmodel foreseen_model = {.type = STARPU_PER_ARCH, .arch_cost_function = read_foreseen};

/* Keeps a batch from the groups that is_spare_worker tells of, where StarPU before 1.4.10 also loses its data. */
static int takes_one_worker(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    (void)task, (void)implementation;
    return worker < starpu_worker_get_count();
}

static void join_names(const struct step *steps, int64_t count, char *name)
{
    static const char prefix[] = "starcg_";
    for (int64_t s = 0; s < count; s++) {
        int64_t first = 0;
        while (steps[first].codelet != steps[s].codelet)
            first++;
        const char *const own = codelet_name(steps[s].codelet);
        const size_t used = strlen(name), skip = strncmp(own, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
        if (first == s)
            snprintf(name + used, BATCH_NAME_BYTES - used, "%s%s", s == 0 ? "starcg_batch_" : "+", own + skip);
    }
    for (char *slash = name; (slash = strpbrk(slash, "/.")) != NULL;)
        *slash = '_'; /* the name becomes that of a file */
}

static void name_codelet(struct batch_codelet *entry, const char *name, const struct starpu_codelet *pattern)
{
    snprintf(entry->name, sizeof entry->name, "%s", name);
    forecast_model_init(&entry->timings, entry->name);
    entry->codelet = *pattern;
    entry->codelet.name = entry->name;
    entry->codelet.model = &foreseen_model;
}

struct batch_codelet *find_batch_codelet(const struct step *steps, int64_t count, const struct starpu_codelet *pattern)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct batch_codelet *all;
    char name[BATCH_NAME_BYTES] = "";
    join_names(steps, count, name);
    pthread_mutex_lock(&lock);
    struct batch_codelet *found = all;
    while (found != NULL && strcmp(found->name, name) != 0)
        found = found->next;
    if (found == NULL && (found = allocate_zeroed(1, sizeof *found)) != NULL) {
        name_codelet(found, name, pattern);
        found->next = all;
        all = found;
    }
    if (found != NULL && (found->codelet.can_execute != NULL) != (starpu_combined_worker_get_count() > 0))
        found->codelet.can_execute = found->codelet.can_execute == NULL ? takes_one_worker : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

#include "runtime/batch/batch_codelet.h"

#include <pthread.h>

#include "base/memory.h"
#include "runtime/sched/model.h"
#include "runtime/starpu/runtime.h"

enum { NAME_BYTES = 160 };

/* StarPU keeps pointers to these, and may outlive starcg's use of it, so they are never freed. */
struct batch_codelet {
    struct starpu_codelet timed, foreseen;
    struct starpu_perfmodel history, forecast;
    struct timings timings;
    int64_t loaded; /* the runtime's generation when the timings were */
    struct batch_codelet *next;
    char name[NAME_BYTES];
};

static size_t task_size(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    return ((const struct batch_task_model *)task->cl_arg)->bytes;
}

static uint32_t task_footprint(struct starpu_task *task)
{
    return size_class(task_size(task, 0));
}

static double task_forecast(struct starpu_task *task, struct starpu_perfmodel_arch *arch, unsigned implementation)
{
    (void)implementation;
    return ((const struct batch_task_model *)task->cl_arg)
        ->forecast.microseconds[arch->devices[0].type == STARPU_CUDA_WORKER ? ON_GPU : ON_CPU];
}

static void name_codelet(struct batch_codelet *entry, const char *name, const struct starpu_codelet *pattern)
{
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->history = (struct starpu_perfmodel){
        .type = STARPU_HISTORY_BASED, .symbol = entry->name, .footprint = task_footprint, .size_base = task_size};
    entry->forecast = (struct starpu_perfmodel){.type = STARPU_PER_ARCH, .arch_cost_function = task_forecast};
    entry->timed = entry->foreseen = *pattern;
    entry->timed.name = entry->foreseen.name = entry->name;
    entry->timed.model = &entry->history;
    entry->foreseen.model = &entry->forecast;
}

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
            snprintf(name + used, NAME_BYTES - used, "%s%s", s == 0 ? "starcg_batch_" : "+", own + skip);
    }
    for (char *slash = name; (slash = strpbrk(slash, "/.")) != NULL;)
        *slash = '_'; /* the name becomes that of a file */
}

bool find_batch_codelet(const struct step *steps, int64_t count, const struct starpu_codelet *pattern, bool scheduled,
                        struct batch_task_model *task)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct batch_codelet *all;
    char name[NAME_BYTES] = "";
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
    if (found != NULL && scheduled && found->loaded != runtime_generation()) {
        timings_load(found->name, &found->timings);
        found->loaded = runtime_generation();
        found->timed.can_execute = found->foreseen.can_execute =
            starpu_combined_worker_get_count() > 0 ? takes_one_worker : NULL;
    }
    if (found != NULL)
        *task = (struct batch_task_model){task->bytes, forecast_for(&found->timings, task->bytes), &found->timed,
                                          &found->foreseen};
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

#include "runtime/starpu/calibration.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/overlay.h"
#include "runtime/starpu/environment.h"
#include "runtime/starpu/samples.h"

enum { ROOM_NEEDED = 1 << 20, LARGEST_FILE = 1 << 12, HOST_SIZE = 64 };

/* StarPU cuts its paths off at 256 bytes, and adds the host's name and an extension to the folder. */
enum { LONGEST_FOLDER = 150 };

struct host {
    char name[HOST_SIZE]; /* in StarPU's files */
    struct machine_shape shape;
};

static const char *first_set(const char *const *names, const char *otherwise)
{
    for (; *names != NULL; names++)
        if (getenv(*names) != NULL)
            return getenv(*names);
    return otherwise;
}

static struct host name_host(struct machine_shape shape)
{
    const char *const chosen = environment_value("STARPU_HOSTNAME");
    struct host host = {"", shape};
    snprintf(host.name, HOST_SIZE, "%s", chosen != NULL ? chosen : "");
    if (chosen == NULL && gethostname(host.name, HOST_SIZE - 1) == 0)
        host.name[strcspn(host.name, ".")] = '\0';
    return host;
}

/* Opens folder/name, and creates any missing folders. Returns -1 unless it is writable and the disk has room. */
static int open_writable(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct statvfs disk;
    if (snprintf(path, sizeof path, "%s/%s/", folder, name) >= (int)sizeof path)
        return -1;
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    if (access(path, W_OK | X_OK) != 0 || statvfs(path, &disk) != 0 ||
        (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < ROOM_NEEDED))
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Removes this host's starcg performance models that StarPU could not load or save. Returns false if one remains. */
static bool remove_damaged_models(const char *sampling, const char *host)
{
    char path[PATH_MAX];
    DIR *const folder =
        snprintf(path, sizeof path, "%s/" MODEL_FOLDER, sampling) < (int)sizeof path ? opendir(path) : NULL;
    bool removed = true;
    for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        const char *const dot = strchr(entry->d_name, '.');
        if (strncmp(entry->d_name, "starcg_", strlen("starcg_")) == 0 && dot != NULL && strcmp(dot + 1, host) == 0 &&
            !model_is_sound(dirfd(folder), entry->d_name))
            removed = (unlinkat(dirfd(folder), entry->d_name, 0) == 0 || errno == ENOENT) && removed;
    }
    if (folder != NULL)
        closedir(folder);
    return removed;
}

static bool may_write_files(void)
{
    struct rlimit size;
    return getrlimit(RLIMIT_FSIZE, &size) != 0 || size.rlim_cur >= LARGEST_FILE;
}

/* StarPU is given a subfolder for the machine's shape, with its own bus files and a link to the common models. */
static bool open_shape_folder(const char *sampling, struct machine_shape shape, struct calibration *calibration)
{
    char link[PATH_MAX];
    snprintf(calibration->folder, sizeof calibration->folder, "%.*s/starcg-%dc%dn%dg", LONGEST_FOLDER, sampling,
             shape.cores, shape.numa_nodes, shape.gpus);
    snprintf(link, sizeof link, "%s/codelets", calibration->folder);
    return (calibration->lock = open_writable(calibration->folder, "bus")) >= 0 &&
           (symlink("../codelets", link) == 0 || errno == EEXIST);
}

/* Locks a sampling folder, and returns whether StarPU can work in it. The lock is exclusive if the bus's files are to
 * be written. */
static bool take_folder(const char *sampling, const struct host *host, struct calibration *calibration)
{
    const int models = strlen(sampling) <= LONGEST_FOLDER ? open_writable(sampling, MODEL_FOLDER) : -1;
    if (models < 0 || close(models) != 0 || !open_shape_folder(sampling, host->shape, calibration))
        return false;
    const int lock = calibration->lock;
    flock(lock, LOCK_SH);
    if (!bus_is_sound(lock, host->name) || environment_count("STARPU_BUS_CALIBRATE", 0) > 0) {
        flock(lock, LOCK_EX);
        if (!bus_is_sound(lock, host->name) &&
            !(may_write_files() && bus_forget(lock, host->name) && bus_write_nominal(lock, host->name, host->shape)))
            return false;
    }
    return remove_damaged_models(sampling, host->name);
}

/* Falls back to a sampling folder under `parent`. Its name is fixed for each user, so that calibrations persist; nobody
 * else may own it or write to it. */
static bool take_temporary(const char *parent, const struct host *host, struct calibration *calibration)
{
    char folder[PATH_MAX];
    struct stat about;
    calibration_release(calibration);
    if (parent == NULL ||
        snprintf(folder, sizeof folder, "%s/starcg-%u", parent, (unsigned)geteuid()) >= (int)sizeof folder)
        return false;
    mkdir(folder, S_IRWXU);
    if (lstat(folder, &about) != 0 || !S_ISDIR(about.st_mode) || about.st_uid != geteuid() ||
        about.st_mode & (S_IWGRP | S_IWOTH) || !take_folder(folder, host, calibration))
        return false;
    overlay_set("XDG_CACHE_HOME", folder); /* in place of the default folder, which StarPU also reads */
    return true;
}

starcg_status calibration_prepare(struct machine_shape shape, struct calibration *calibration)
{
    const char *const chosen = environment_value("STARPU_PERF_MODEL_DIR");
    const struct host names = name_host(shape), *const host = &names;
    char home[PATH_MAX];
    *calibration = (struct calibration){.lock = -1};
    if (getenv("STARPU_PERF_MODEL_PATH") != NULL) /* StarPU cuts the value up in place, so it gets a copy */
        overlay_set("STARPU_PERF_MODEL_PATH", getenv("STARPU_PERF_MODEL_PATH"));
    snprintf(
        home, sizeof home, "%s/.starpu/sampling",
        first_set((const char *[]){"XDG_CACHE_HOME", "STARPU_HOME", "HOME", "TMPDIR", "TEMP", "TMP", NULL}, "/tmp"));
    /* StarPU reads the default folder too, for the models that it lacks. */
    if ((take_folder(chosen != NULL ? chosen : home, host, calibration) && remove_damaged_models(home, host->name)) ||
        take_temporary(environment_value("TMPDIR"), host, calibration) || take_temporary("/tmp", host, calibration) ||
        take_temporary("/dev/shm", host, calibration)) {
        overlay_set("STARPU_PERF_MODEL_DIR", calibration->folder);
        return STARCG_OK;
    }
    return FAIL(STARCG_IO_ERROR,
                "StarPU needs a folder for its measurements, but neither %s nor a temporary one can be "
                "written; name one in STARPU_PERF_MODEL_DIR",
                chosen != NULL ? chosen : home);
}

/* Closing alone would leave the lock to a child that has been forked meanwhile. */
void calibration_release(struct calibration *calibration)
{
    if (calibration->lock >= 0) {
        flock(calibration->lock, LOCK_UN);
        close(calibration->lock);
    }
    calibration->lock = -1;
}

/* The files consist of numbers, with comments from # to the end of a line. */
#include "runtime/starpu/samples.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum { MODEL_VERSION = 45, ENTRY_NUMBERS = 7, DEVICE_NUMBERS = 3, REGRESSION_NUMBERS = 12, MOST = 1 << 20 };

struct scan {
    FILE *file;
    bool good;
};

/* Takes a read lock, and so waits for a StarPU that is writing the file. A sound file ends with a newline. */
static struct scan scan_open(int folder, const char *name, const char *extension)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", name, extension);
    const int descriptor = openat(folder, path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    FILE *const file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
    if (file == NULL && descriptor >= 0)
        close(descriptor);
    if (file != NULL)
        fcntl(descriptor, F_SETLKW, &(struct flock){.l_type = F_RDLCK, .l_whence = SEEK_SET});
    return (struct scan){file, file != NULL && fseek(file, -1, SEEK_END) == 0 && getc(file) == '\n' &&
                                   fseek(file, 0, SEEK_SET) == 0};
}

/* False at the end of the file. */
static bool scan_word(struct scan *scan, char word[64])
{
    while (scan->good && fscanf(scan->file, "%63s", word) == 1) {
        if (*word != '#')
            return true;
        for (int c = 0; c != '\n' && c != EOF;)
            c = getc(scan->file);
    }
    return false;
}

/* Reads `count` numbers, or all that are left if it is -1. Returns how many it read. */
static int64_t scan_numbers(struct scan *scan, int64_t count)
{
    char word[64];
    int64_t passed = 0;
    for (; passed != count && scan_word(scan, word); passed++)
        scan->good = parse_real(word, &(double){0});
    scan->good = scan->good && passed >= count;
    return passed;
}

static int64_t scan_count(struct scan *scan)
{
    char word[64];
    int64_t count = 0;
    scan->good = scan_word(scan, word) && parse_integer(word, &count) && count >= 0 && count <= MOST;
    return scan->good ? count : 0;
}

/* Returns whether the file was parsed without error, and to its end. */
static bool scan_close(struct scan *scan)
{
    const bool finished = scan_numbers(scan, -1) == 0 && scan->good;
    if (scan->file != NULL)
        fclose(scan->file);
    return finished;
}

/* An entry is a hexadecimal footprint, and then size, flops, mean, deviation, sum, sum of squares and count. */
static void scan_implementation(struct scan *scan)
{
    char word[64];
    int64_t entries = scan_count(scan);
    scan_numbers(scan, REGRESSION_NUMBERS);
    scan_numbers(scan, scan_count(scan));
    while (entries-- > 0 && scan->good) {
        scan->good = scan_word(scan, word) && word[strspn(word, "0123456789abcdef")] == '\0';
        scan_numbers(scan, ENTRY_NUMBERS);
    }
}

/* A combination of devices lists each one's type, number and cores. */
bool model_is_sound(int folder, const char *name)
{
    struct scan scan = scan_open(folder, name, "");
    scan.good = scan_count(&scan) == MODEL_VERSION;
    for (int64_t combinations = scan_count(&scan); combinations > 0 && scan.good; combinations--) {
        scan_numbers(&scan, DEVICE_NUMBERS * scan_count(&scan));
        for (int64_t implementations = scan_count(&scan); implementations > 0 && scan.good; implementations--)
            scan_implementation(&scan);
    }
    return scan_close(&scan);
}

/* How many numbers a bus calibration file holds, or -1 if it is damaged or missing. */
static int64_t numbers_in(int folder, const char *host, const char *extension)
{
    struct scan scan = scan_open(folder, host, extension);
    const int64_t count = scan_numbers(&scan, -1);
    return scan_close(&scan) ? count : -1;
}

/* The configuration counts cores, NUMA nodes, CUDA devices and further kinds. Each device has a line of affinities. */
bool bus_is_sound(int folder, const char *host)
{
    struct scan config = scan_open(folder, host, ".config");
    scan_count(&config);
    const int64_t line = 1 + scan_count(&config), gpus = scan_count(&config), kinds = scan_numbers(&config, -1);
    if (!scan_close(&config) || kinds < 3)
        return false;
    const int64_t affinities = numbers_in(folder, host, ".affinity");
    return affinities >= gpus * line && affinities % line == 0 && numbers_in(folder, host, ".latency") > 0 &&
           numbers_in(folder, host, ".bandwidth") > 0;
}

bool bus_forget(int folder, const char *host)
{
    static const char *const extensions[] = {"config",    "affinity",     "latency",
                                             "bandwidth", "platform.xml", "platform.v4.xml"};
    char path[NAME_MAX + 1];
    bool gone = true;
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        snprintf(path, sizeof path, "%s.%s", host, extensions[i]);
        gone = (unlinkat(folder, path, 0) == 0 || faccessat(folder, path, F_OK, 0) != 0) && gone;
    }
    return gone;
}

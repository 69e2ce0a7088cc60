#include "blocks/encodings/patterns.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/sell.h"

/* More patterns than these would not stay in a cache. */
enum { SLOTS = 1 << 13, MOST_PATTERNS = SLOTS / 2, MOST_UNITS = (3 << 20) / INDEX_UNIT };

struct patterns {
    pthread_mutex_t lock; /* for insertion; look-ups take no lock */
    uint8_t *data;
    int64_t size, capacity, count;
    _Atomic uint64_t slots[SLOTS]; /* size in bytes << 32 | offset; 0 if empty */
};

struct patterns *patterns_create(int64_t entries)
{
    struct patterns *const patterns = allocate_zeroed(1, sizeof *patterns);
    if (patterns == NULL)
        return NULL;
    pthread_mutex_init(&patterns->lock, NULL);
    patterns->capacity = min64(MOST_UNITS, entries);
    patterns->data = allocate(patterns->capacity, INDEX_UNIT);
    if (patterns->data != NULL)
        return patterns;
    patterns_free(patterns);
    return NULL;
}

static uint64_t hash_of(const uint8_t *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        hash = ((hash << 23 | hash >> 41) ^ word) * 0x9E3779B97F4A7C15U;
    }
    return hash >> 40;
}

/* Linear probing from *slot, up to the pattern's slot or an empty one. Gives that slot's content. */
static uint64_t probe(const struct patterns *patterns, const void *bytes, size_t size, uint64_t *slot)
{
    for (;; ++*slot) {
        const uint64_t held = patterns->slots[*slot % SLOTS];
        if (held == 0 ||
            (held >> 32 == size && memcmp(patterns->data + (held & UINT32_MAX) * INDEX_UNIT, bytes, size) == 0))
            return held;
    }
}

int64_t patterns_find(struct patterns *patterns, const void *bytes, size_t size)
{
    const int64_t units = (int64_t)(size / INDEX_UNIT);
    uint64_t slot = hash_of(bytes, size), held = probe(patterns, bytes, size, &slot);
    if (held == 0 && size > 0) {
        pthread_mutex_lock(&patterns->lock);
        held = probe(patterns, bytes, size, &slot);
        if (held == 0 && patterns->count < MOST_PATTERNS && patterns->size + units <= patterns->capacity) {
            memcpy(patterns->data + patterns->size * INDEX_UNIT, bytes, size);
            patterns->slots[slot % SLOTS] = held = (uint64_t)size << 32 | (uint64_t)patterns->size;
            patterns->size += units;
            patterns->count++;
        }
        pthread_mutex_unlock(&patterns->lock);
    }
    return held != 0 ? (int64_t)(held & UINT32_MAX) : -1;
}

int64_t patterns_size(const struct patterns *patterns)
{
    return patterns->size;
}

const void *patterns_data(const struct patterns *patterns)
{
    return patterns->data;
}

void patterns_free(struct patterns *patterns)
{
    if (patterns == NULL)
        return;
    pthread_mutex_destroy(&patterns->lock);
    free(patterns->data);
    free(patterns);
}

/* TAP output, and seeded random numbers. */
#ifndef STARCG_TESTS_TAP_H
#define STARCG_TESTS_TAP_H

#include <stdbool.h>
#include <stdint.h>

void tap_result(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));
void tap_skip(const char *what, const char *why);
void tap_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Skips the test if the processor is emulated, and says whether it did. scripts/test-toolchain.sh emulates one. */
bool tap_skip_if_emulated(const char *what, const char *why);

/* Prints the plan; gives main's result. */
int tap_done(void);

/* In a function that returns whether it passed. */
#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            tap_note("%s:%d: expected %s", __FILE__, __LINE__, #condition);                                            \
            return false;                                                                                              \
        }                                                                                                              \
    } while (0)

/* Ends the test program unless the call gives STARCG_OK. */
#define MUST(call) tap_must((call) == 0, #call)
void tap_must(bool succeeded, const char *what);

/* Whether the status is STARCG_INVALID with these words in its message. */
bool refused(int status, const char *words);

void random_seed(uint64_t seed);
int64_t random_below(int64_t limit);

/* In (-1, 1), with all 53 bits in use. */
double random_real(void);

#endif

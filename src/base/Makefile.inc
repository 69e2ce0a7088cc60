# Included by Makefile.am.

base_sources = \
    src/base/arguments.c src/base/arguments.h src/base/clock.h src/base/error.c src/base/error.h src/base/integers.h \
    src/base/json_string.h src/base/memory.c src/base/memory.h src/base/output.c src/base/output.h \
    src/base/output_paths.h src/base/overlay.c src/base/overlay.h src/base/parallel.c src/base/parallel.h \
    src/base/recycling.c src/base/recycling.h src/base/resources.c src/base/resources.h src/base/settings.c \
    src/base/settings.h src/base/text.c src/base/text.h src/base/threads.c src/base/threads.h
test_programs += \
    tests/base/recycling.test tests/base/resources.test tests/base/threads.test

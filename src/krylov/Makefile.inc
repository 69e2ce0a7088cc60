# Included by Makefile.am.

krylov_sources = \
    src/krylov/bicgstab.c src/krylov/bicgstab.h src/krylov/cg.c src/krylov/cg.h src/krylov/cocg.c src/krylov/cocg.h \
    src/krylov/flexible_cg.c src/krylov/flexible_cg.h src/krylov/history.c src/krylov/history.h src/krylov/krylov.c \
    src/krylov/krylov.h src/krylov/method.c src/krylov/method.h src/krylov/minres.c src/krylov/minres.h \
    src/krylov/operations.c src/krylov/operations.h src/krylov/pause.c src/krylov/pause.h src/krylov/recurrences.h \
    src/krylov/run.c src/krylov/run.h src/krylov/single_reduction.c src/krylov/single_reduction.h
test_programs += \
    tests/krylov/history.test tests/krylov/methods.test
test_scripts += \
    tests/krylov/systems.py

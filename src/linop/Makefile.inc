# Included by Makefile.am.

linop_sources = \
    src/linop/context.c src/linop/context.h src/linop/context_operations.c src/linop/grid.c src/linop/grid.h \
    src/linop/grid_laplacian.c src/linop/grid_slabs.c src/linop/host_function.c src/linop/host_function.h \
    src/linop/inverse_diagonal.c src/linop/inverse_diagonal.h src/linop/linop.c src/linop/linop.h \
    src/linop/matrix_free.c src/linop/matrix_free.h src/linop/operation.c src/linop/operation.h src/linop/stored.c \
    src/linop/stored.h src/linop/volumes.c src/linop/volumes.h
test_programs += \
    tests/linop/composed.test tests/linop/grid.test tests/linop/grid_order.test tests/linop/host_function.test \
    tests/linop/user.test

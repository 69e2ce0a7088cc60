# Included by Makefile.am.

amg_sources = \
    src/precond/amg.c src/precond/amg/aggregate.c src/precond/amg/aggregate.h src/precond/amg/border.c \
    src/precond/amg/border.h src/precond/amg/classical.c src/precond/amg/classical.h src/precond/amg/coarsen.c \
    src/precond/amg/coarsen.h src/precond/amg/coordinates.c src/precond/amg/coordinates.h src/precond/amg/cycle.c \
    src/precond/amg/cycle.h src/precond/amg/direct.c src/precond/amg/direct.h src/precond/amg/distributed.c \
    src/precond/amg/distributed.h src/precond/amg/field_cycle.c src/precond/amg/field_cycle.h \
    src/precond/amg/hierarchy.c src/precond/amg/hierarchy.h src/precond/amg/near_nullspace.c \
    src/precond/amg/near_nullspace.h src/precond/amg/node_size.c src/precond/amg/node_size.h src/precond/amg/options.h \
    src/precond/amg/packing.c src/precond/amg/packing.h src/precond/amg/padding.c src/precond/amg/padding.h \
    src/precond/amg/smoother.c src/precond/amg/smoother.h src/precond/amg/spectrum.c src/precond/amg/spectrum.h \
    src/precond/amg/strategy.c src/precond/amg/strategy.h src/precond/amg/vertices.c src/precond/amg/vertices.h
cuda_setup = \
    cuda/setup/passes.cu cuda/setup/product.cu cuda/setup/slicing.cu cuda/setup/sorting.cu
setup_headers = \
    cuda/setup/encodings.cuh cuda/setup/setup.h src/kernel/band.h src/kernel/elements.h src/kernel/setup/aggregation.h \
    src/kernel/setup/atomics.h src/kernel/setup/checks.h src/kernel/setup/classical.h src/kernel/setup/components.h \
    src/kernel/setup/coordinates.h src/kernel/setup/holds.h src/kernel/setup/node_size.h src/kernel/setup/padding.h \
    src/kernel/setup/passes.h src/kernel/setup/prolongation.h src/kernel/setup/rows.h \
    src/kernel/setup/sorted_product.h src/kernel/setup/spectrum.h src/kernel/setup/survey.h src/kernel/setup/vectors.h \
    src/kernel/setup/vertices.h
test_programs += \
    tests/precond/classical.test tests/precond/coarsen.test tests/precond/coordinates.test \
    tests/precond/grid_multigrid.test tests/precond/vertices.test
test_scripts += \
    tests/precond/multigrid.py

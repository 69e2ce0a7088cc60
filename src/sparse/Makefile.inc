# Included by Makefile.am.

sparse_sources = \
    src/sparse/array.c src/sparse/array.h src/sparse/assemble.c src/sparse/assemble.h src/sparse/assembly_record.h \
    src/sparse/attachments.h src/sparse/components.c src/sparse/components.h src/sparse/csr.c src/sparse/csr.h \
    src/sparse/curvature.c src/sparse/curvature.h src/sparse/describe.c src/sparse/distribute.c \
    src/sparse/distribute.h src/sparse/distribute_array.c src/sparse/distribute_array.h src/sparse/empty_rows.c \
    src/sparse/empty_rows.h src/sparse/engine/engine.c src/sparse/engine/engine.h src/sparse/engine/galerkin.c \
    src/sparse/engine/on_cores.c src/sparse/engine/on_gpu.c src/sparse/engine/sorted_product.c src/sparse/floating.c \
    src/sparse/floating.h src/sparse/gpu_rows.c src/sparse/gpu_rows.h src/sparse/holds.c src/sparse/holds.h \
    src/sparse/import.c src/sparse/import.h src/sparse/import_device.c src/sparse/import_rows.c src/sparse/matrix.c \
    src/sparse/matrix.h src/sparse/metis.c src/sparse/one_triangle.c src/sparse/one_triangle.h src/sparse/ordering.c \
    src/sparse/ordering.h src/sparse/pivots.c src/sparse/pivots.h src/sparse/rcm.c src/sparse/row_sample.c \
    src/sparse/row_sample.h src/sparse/row_scaling.c src/sparse/row_scaling.h src/sparse/sort_rows.c \
    src/sparse/sort_rows.h src/sparse/survey.c src/sparse/survey.h src/sparse/symmetry.c src/sparse/symmetry.h
test_programs += \
    tests/sparse/borrow.test tests/sparse/holds.test tests/sparse/import.test tests/sparse/ordering.test \
    tests/sparse/symmetry.test

# Included by Makefile.am.

blocks_sources = \
    src/blocks/block_matrix.c src/blocks/block_matrix.h src/blocks/block_vector.c src/blocks/block_vector.h \
    src/blocks/caller_vector.c src/blocks/caller_vector.h src/blocks/encodings/band.c \
    src/blocks/encodings/band_choice.c src/blocks/encodings/band_choice.h src/blocks/encodings/diagonals.c \
    src/blocks/encodings/indexed.c src/blocks/encodings/packer.h src/blocks/encodings/patterns.c \
    src/blocks/encodings/patterns.h src/blocks/encodings/stencil.c src/blocks/encodings/windows.c \
    src/blocks/first_touch.c src/blocks/first_touch.h src/blocks/ghosts.c src/blocks/ghosts.h src/blocks/global_sum.c \
    src/blocks/global_sum.h src/blocks/gpu_pack.c src/blocks/gpu_pack.h src/blocks/halo.c src/blocks/halo.h \
    src/blocks/links.c src/blocks/links.h src/blocks/packed_matrix.c src/blocks/packed_matrix.h src/blocks/partition.c \
    src/blocks/partition.h src/blocks/reduction.c src/blocks/reduction.h src/blocks/sell_pack.c src/blocks/sell_pack.h \
    src/blocks/storage.c src/blocks/transfer.c src/blocks/transfer.h
test_programs += \
    tests/blocks/block_matrix.test tests/blocks/encodings.test

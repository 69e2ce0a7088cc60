# Included by Makefile.am.

io_sources = \
    src/io/archive.h src/io/bundle.c src/io/contents.c src/io/contents.h src/io/decode.c src/io/decode.h \
    src/io/distribute.c src/io/distribute.h src/io/entry_buffer.c src/io/entry_buffer.h src/io/entry_sink.c \
    src/io/entry_sink.h src/io/finish.c src/io/finish.h src/io/formats/abaqus.c src/io/formats/abaqus_labels.c \
    src/io/formats/abaqus_labels.h src/io/formats/abaqus_loads.c src/io/formats/amgx.c src/io/formats/amgx.h \
    src/io/formats/binary.c src/io/formats/binary.h src/io/formats/dealii.c src/io/formats/formats.h \
    src/io/formats/freefem.c src/io/formats/harwell_boeing.c src/io/formats/hypre.c src/io/formats/mat.c \
    src/io/formats/mat.h src/io/formats/mat_check.c src/io/formats/matrix_market.c src/io/formats/mfem.c \
    src/io/formats/npy.c src/io/formats/npy.h src/io/formats/npz.c src/io/formats/npz.h src/io/formats/octave.c \
    src/io/formats/petsc.c src/io/formats/petsc_text.c src/io/formats/plain.c src/io/formats/plain_layout.c \
    src/io/formats/plain_layout.h src/io/formats/write_mat.c src/io/formats/write_text.c \
    src/io/generators/elasticity.c src/io/generators/generator.c src/io/generators/generator.h \
    src/io/generators/grid.c src/io/generators/mesh.c src/io/generators/stencils.c src/io/input.c src/io/input.h \
    src/io/plots/convergence.c src/io/plots/curves.c src/io/plots/curves.h src/io/plots/pattern.c src/io/plots/svg.c \
    src/io/plots/svg.h src/io/read.c src/io/recognise.c src/io/recognise.h src/io/text/fields.c src/io/text/fields.h \
    src/io/text/fortran.c src/io/text/fortran.h src/io/text/heading.c src/io/text/heading.h src/io/text/lines.c \
    src/io/text/lines.h src/io/text/record.c src/io/text/record.h src/io/text/records.c src/io/text/records.h \
    src/io/text/row_lists.c src/io/text/row_lists.h src/io/text/sample.c src/io/text/sample.h src/io/text/section.c \
    src/io/text/section.h src/io/text/spreadsheet.c src/io/text/spreadsheet.h src/io/text/tokens.c \
    src/io/text/tokens.h src/io/variables.c src/io/variables.h src/io/write.c
test_scripts += \
    tests/io/exports.py tests/io/files.py tests/io/formats.py tests/io/generators.py tests/io/misreads.py \
    tests/io/notations.py tests/io/plots.py tests/io/variables.py

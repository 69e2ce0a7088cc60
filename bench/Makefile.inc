# Included by Makefile.am. BENCH_FLAGS are those of the script that runs.

EXTRA_PROGRAMS = bench/calls bench/field/driver bench/field/hypre bench/operations bench/operations_peer bench/petsc \
    bench/triad bench/vendor
cuda_peer_sources = bench/cuda_tools.c bench/cuda_tools.h bench/tools.h bench/vendor_steps.cu bench/vendor_steps.h
bench_calls_LDADD = libstarcg.la
bench_field_driver_LDADD = libinternal.la
HYPRE_CFLAGS = -isystem /usr/include/hypre
HYPRE_LIBS = -lHYPRE
bench_field_hypre_CPPFLAGS = $(AM_CPPFLAGS) $(HYPRE_CFLAGS)
bench_field_hypre_LDADD = libinternal.la $(HYPRE_LIBS) $(MPI_LIBS)
bench_operations_SOURCES = bench/operations.c bench/workloads.c bench/workloads.h
bench_operations_LDADD = libinternal.la
bench_operations_peer_SOURCES = bench/operations_peer.c bench/workloads.c $(cuda_peer_sources)
bench_operations_peer_LDADD = libinternal.la -lcusparse -lcublas
bench_petsc_SOURCES = bench/petsc.c
bench_petsc_CPPFLAGS = $(AM_CPPFLAGS) $(PETSC_CFLAGS)
bench_petsc_LDADD = libinternal.la $(PETSC_LIBS)
bench_triad_SOURCES = bench/triad.c
bench_triad_LDADD = libinternal.la
bench_vendor_SOURCES = bench/vendor.c bench/vendor_ic.c bench/vendor_ic.h $(cuda_peer_sources)
bench_vendor_LDADD = libinternal.la -lcusparse -lcublas
EXTRA_DIST += bench/chart.py bench/draw_trace.py bench/formats.py bench/iterations.py bench/methods.py bench/operations.py \
    bench/from_python.py bench/placement.py bench/ranks.py bench/reading.py bench/scheduling.py bench/sequence.py \
    bench/solutions.py
EXTRA_DIST += bench/field/field.py bench/field/hypre-h100.csv bench/field/meshes/make.py bench/field/peers.py \
    bench/field/race.py bench/field/score.py
CLEANFILES = $(EXTRA_PROGRAMS) $(made_for_bindings)

bench_programs = bench/calls bench/operations bench/triad
if HAVE_PETSC
bench_programs += bench/petsc
endif
if WITH_CUDA
bench_programs += bench/operations_peer bench/vendor
endif

.PHONY: bench bench-field bench-programs bench-iterations bench-methods bench-operations bench-placement bench-ranks bench-reading \
    bench-python bench-scheduling bench-sequence bench-solutions
bench-programs: starcg $(bench_programs)
bench-field: bench/field/driver
	$(PYTHON) $(srcdir)/bench/field/score.py field-problems $(BENCH_FLAGS)
bench-iterations: bench-programs
	$(PYTHON) $(srcdir)/bench/iterations.py $(BENCH_FLAGS)
bench-methods: starcg examples/plugin/two_jacobi.la
	$(PYTHON) $(srcdir)/bench/methods.py $(BENCH_FLAGS)
bench-operations: bench-programs
	STARPU_SILENT=1 $(PYTHON) $(srcdir)/bench/operations.py
bench-placement: bench-programs
	$(PYTHON) $(srcdir)/bench/placement.py $(BENCH_FLAGS)
bench-scheduling: starcg examples/sweep
	$(PYTHON) $(srcdir)/bench/scheduling.py $(BENCH_FLAGS)
bench-solutions: bench-programs
	$(PYTHON) $(srcdir)/bench/solutions.py $(BENCH_FLAGS)
bench-python: all bench/calls
	PYTHONPATH=python $(PYTHON) $(srcdir)/bench/from_python.py $(BENCH_FLAGS)
bench-sequence: all
	PYTHONPATH=python $(PYTHON) $(srcdir)/bench/sequence.py $(BENCH_FLAGS)
bench-ranks: starcg
	$(PYTHON) $(srcdir)/bench/ranks.py $(BENCH_FLAGS)
bench-reading: starcg
	$(PYTHON) $(srcdir)/bench/reading.py
	$(PYTHON) $(srcdir)/bench/formats.py
bench: bench-iterations
	$(MAKE) $(AM_MAKEFLAGS) bench-operations
	$(MAKE) $(AM_MAKEFLAGS) bench-scheduling BENCH_FLAGS=

ACLOCAL_AMFLAGS = -I m4

include_paths = -I$(srcdir) -I$(srcdir)/src -I$(srcdir)/include
AM_CPPFLAGS = -include config.h $(include_paths) $(STARPU_CFLAGS) $(MPI_CFLAGS) $(HWLOC_CFLAGS) $(ARCHIVE_CFLAGS) \
    -DCALIBRATOR_PATH='"$(pkglibexecdir)/calibrator"'
# Multiply-adds are written out, never contracted by a compiler: the bits must not depend on it.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fno-math-errno -fopenmp-simd -fvisibility=hidden \
    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = $(CHARCONV_CXXFLAGS) -fno-exceptions -fvisibility=hidden -Wall -Wextra
AM_LDFLAGS = $(RPATH_LDFLAGS)

AM_DISTCHECK_CONFIGURE_FLAGS = PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)'
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md scripts setup.sh

# ---- The manual, the examples' sources and the shell's completion ----

dist_man1_MANS = docs/starcg.1
doc_DATA = LICENSE README.md
pagedir = $(docdir)/docs
dist_page_DATA = \
    docs/adding-a-codelet.md docs/api.md docs/architecture.md docs/command-line.md docs/distributed.md docs/files.md \
    docs/installing.md docs/migrating.md docs/operations.md docs/performance.md docs/preconditioners.md \
    docs/speed-ups.svg docs/tuning.md
nobase_dist_doc_DATA = \
    examples/check.h examples/csr.c examples/matrix_free.c examples/plugin/Makefile examples/plugin/l1.c \
    examples/plugin/l1.h examples/plugin/l1_cuda.cu examples/ranks.c examples/reduction.c examples/reduction_cuda.cu \
    examples/time_stepping.c
completiondir = $(datadir)/bash-completion/completions

install-data-local:
	$(MKDIR_P) $(DESTDIR)$(completiondir)
	$(INSTALL_DATA) $(srcdir)/scripts/starcg.bash $(DESTDIR)$(completiondir)/starcg

uninstall-local:
	rm -f $(DESTDIR)$(completiondir)/starcg

# ---- Operations: a file each in codelets/, cpu/, cuda/ and tests/ ----

codelets = \
    codelets/add_localised.c codelets/axpby.c codelets/convert.c codelets/dot.c codelets/ell_spmv.c codelets/fill.c \
    codelets/gather.c codelets/integrate.c codelets/map_reduce.c codelets/pack.c codelets/paste.c codelets/reduce.c \
    codelets/spmv.c codelets/stencil.c codelets/substitute.c codelets/update_direction.c codelets/update_residual.c
cpu_kernels = \
    cpu/add_localised.c cpu/axpby.c cpu/convert.c cpu/dot.c cpu/ell_spmv.c cpu/fill.c cpu/gather.c cpu/integrate.c \
    cpu/map_reduce.c cpu/pack.c cpu/paste.c cpu/reduce.c cpu/spmv.c cpu/stencil.c cpu/substitute.c \
    cpu/update_direction.c cpu/update_residual.c
cuda_kernels = \
    cuda/add_localised.cu cuda/axpby.cu cuda/convert.cu cuda/dot.cu cuda/ell_spmv.cu cuda/fill.cu cuda/gather.cu \
    cuda/integrate.cu cuda/iterate.cu cuda/map_reduce.cu cuda/pack.cu cuda/paste.cu cuda/reduce.cu cuda/spmv.cu \
    cuda/stencil.cu cuda/substitute.cu cuda/update_direction.cu cuda/update_residual.cu

# ---- CPU kernels: compiled once for each SIMD level and element type ----

portable_flags = $(AM_CFLAGS) -DKERNEL_LEVEL=portable
avx2_flags = $(AM_CFLAGS) $(AVX2_CFLAGS) -DKERNEL_LEVEL=avx2
avx512_flags = $(AM_CFLAGS) $(AVX512_CFLAGS) -DKERNEL_LEVEL=avx512

kernel_libraries = cpu/libportable_s.la cpu/libportable_d.la cpu/libportable_c.la cpu/libportable_z.la
if X86_KERNELS
kernel_libraries += cpu/libavx2_s.la cpu/libavx2_d.la cpu/libavx2_c.la cpu/libavx2_z.la
kernel_libraries += cpu/libavx512_s.la cpu/libavx512_d.la cpu/libavx512_c.la cpu/libavx512_z.la
endif

cpu_libportable_s_la_SOURCES = $(cpu_kernels)
cpu_libportable_s_la_CFLAGS = $(portable_flags) -DKERNEL_TYPE=s
cpu_libportable_d_la_SOURCES = $(cpu_kernels)
cpu_libportable_d_la_CFLAGS = $(portable_flags) -DKERNEL_TYPE=d
cpu_libportable_c_la_SOURCES = $(cpu_kernels)
cpu_libportable_c_la_CFLAGS = $(portable_flags) -DKERNEL_TYPE=c
cpu_libportable_z_la_SOURCES = $(cpu_kernels)
cpu_libportable_z_la_CFLAGS = $(portable_flags) -DKERNEL_TYPE=z
cpu_libavx2_s_la_SOURCES = $(cpu_kernels)
cpu_libavx2_s_la_CFLAGS = $(avx2_flags) -DKERNEL_TYPE=s
cpu_libavx2_d_la_SOURCES = $(cpu_kernels)
cpu_libavx2_d_la_CFLAGS = $(avx2_flags) -DKERNEL_TYPE=d
cpu_libavx2_c_la_SOURCES = $(cpu_kernels)
cpu_libavx2_c_la_CFLAGS = $(avx2_flags) -DKERNEL_TYPE=c
cpu_libavx2_z_la_SOURCES = $(cpu_kernels)
cpu_libavx2_z_la_CFLAGS = $(avx2_flags) -DKERNEL_TYPE=z
cpu_libavx512_s_la_SOURCES = $(cpu_kernels)
cpu_libavx512_s_la_CFLAGS = $(avx512_flags) -DKERNEL_TYPE=s
cpu_libavx512_d_la_SOURCES = $(cpu_kernels)
cpu_libavx512_d_la_CFLAGS = $(avx512_flags) -DKERNEL_TYPE=d
cpu_libavx512_c_la_SOURCES = $(cpu_kernels)
cpu_libavx512_c_la_CFLAGS = $(avx512_flags) -DKERNEL_TYPE=c
cpu_libavx512_z_la_SOURCES = $(cpu_kernels)
cpu_libavx512_z_la_CFLAGS = $(avx512_flags) -DKERNEL_TYPE=z

# ---- CUDA kernels ----

cuda_headers = \
    cuda/device.h cuda/launch.cuh cuda/meeting.cuh cuda/scalar.cuh cuda/slices.cuh cuda/staging.cuh cuda/sums.cuh \
    cuda/updates.cuh
kernel_headers = \
    src/base/integers.h src/kernel/calls.h src/kernel/cg_state.h src/kernel/kernel.h src/kernel/reductions.h \
    src/kernel/sell.h src/kernel/sums.h src/kernel/volumes.h
cuda_setup = \
    cuda/setup/passes.cu cuda/setup/product.cu cuda/setup/slicing.cu cuda/setup/sorting.cu
setup_headers = \
    cuda/setup/setup.h src/kernel/setup/aggregation.h src/kernel/setup/passes.h src/kernel/setup/prolongation.h \
    src/kernel/setup/rows.h src/kernel/setup/spectrum.h
nvcc_flags = -std=c++17 -fmad=false $(CUDA_ARCH_FLAGS) $(include_paths) $(filter-out -pthread,$(STARPU_CFLAGS)) $(NVCCFLAGS)

SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(NVCC) --compiler-options=-fPIC $(nvcc_flags) -c -o $@ $<
.cu.lo:
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(NVCC) -prefer-non-pic \
	    --compiler-options=-fPIC,-fvisibility=hidden $(nvcc_flags) -c -o $@ $<

$(cuda_kernels:.cu=.lo) cuda/device.lo: $(cuda_headers) $(kernel_headers) $(include_HEADERS) $(pkginclude_HEADERS)

$(cuda_setup:.cu=.lo): $(cuda_headers) $(kernel_headers) $(setup_headers) $(include_HEADERS)

# ---- The library; tests link libinternal, whose symbols are all within reach ----

noinst_LTLIBRARIES = libinternal.la libcharconv.la $(kernel_libraries)
# Apart, because libtool drops -lstdc++ from the needs of a library that has C++ in it.
libcharconv_la_SOURCES = src/io/text/charconv.cpp src/io/text/charconv.h
libinternal_la_SOURCES = $(codelets) $(cuda_headers) $(kernel_headers) $(setup_headers) \
    codelets/check.c codelets/check.h codelets/codelets.h codelets/define.c codelets/define.h codelets/iterate.c \
    cpu/level.c cpu/level.h cpu/scalar.h cpu/simd.h cpu/slices.h cpu/sums.h cpu/wide.h src/base/arguments.c \
    src/base/arguments.h src/base/clock.h src/base/error.c src/base/error.h src/base/integers.h src/base/json_string.h \
    src/base/memory.c src/base/memory.h src/base/operation.c src/base/operation.h src/base/options.c \
    src/base/options.h src/base/output.c src/base/output.h src/base/parallel.c src/base/parallel.h \
    src/base/resources.c src/base/resources.h src/base/text.c src/base/text.h src/io/archive.h src/io/bundle.c \
    src/io/contents.c src/io/contents.h src/io/deal.c src/io/deal.h src/io/decode.c src/io/decode.h src/io/finish.c \
    src/io/finish.h src/io/formats/binary.c src/io/formats/binary.h src/io/formats/formats.h \
    src/io/formats/harwell_boeing.c src/io/formats/matrix_market.c src/io/formats/npy.c src/io/formats/npy.h \
    src/io/formats/npz.c src/io/formats/npz.h src/io/formats/petsc.c src/io/formats/plain.c \
    src/io/formats/plain_layout.c src/io/formats/plain_layout.h src/io/formats/write_text.c \
    src/io/generators/elasticity.c src/io/generators/generator.c src/io/generators/generator.h \
    src/io/generators/grid.c src/io/generators/mesh.c src/io/generators/stencils.c src/io/input.c src/io/input.h \
    src/io/outlet.c src/io/outlet.h src/io/plots/curves.c src/io/plots/curves.h src/io/plots/pattern.c \
    src/io/plots/svg.c src/io/plots/svg.h src/io/read.c src/io/recognise.c src/io/recognise.h src/io/stash.c \
    src/io/stash.h src/io/text/fields.c src/io/text/fields.h src/io/text/fortran.c src/io/text/fortran.h \
    src/io/text/heading.c src/io/text/heading.h src/io/text/lines.c src/io/text/lines.h src/io/text/record.c \
    src/io/text/record.h src/io/text/records.c src/io/text/records.h src/io/text/sample.c src/io/text/sample.h \
    src/io/write.c src/matrix/array.c src/matrix/array.h src/matrix/assemble.c src/matrix/assemble.h \
    src/matrix/blocked.c src/matrix/blocked.h src/matrix/csr.c src/matrix/csr.h src/matrix/describe.c \
    src/matrix/encodings/band.c src/matrix/encodings/diagonals.c src/matrix/encodings/indexed.c \
    src/matrix/encodings/packer.h src/matrix/encodings/patterns.c src/matrix/encodings/patterns.h \
    src/matrix/encodings/stencil.c src/matrix/encodings/windows.c src/matrix/floating.c src/matrix/floating.h \
    src/matrix/ghosts.c src/matrix/ghosts.h src/matrix/halo.c src/matrix/halo.h src/matrix/import.c \
    src/matrix/import_rows.c src/matrix/links.c src/matrix/links.h src/matrix/metis.c src/matrix/ordering.c \
    src/matrix/ordering.h src/matrix/partition.c src/matrix/partition.h src/matrix/rcm.c src/matrix/sell_pack.c \
    src/matrix/sell_pack.h src/matrix/sort_rows.c src/matrix/sort_rows.h src/matrix/sparse.c src/matrix/sparse.h \
    src/matrix/spread.c src/matrix/spread.h src/matrix/spread_array.c src/matrix/spread_array.h src/matrix/storage.c \
    src/matrix/survey.c src/matrix/survey.h src/matrix/symmetry.c src/matrix/symmetry.h src/operator/context.c \
    src/operator/context.h src/operator/grid.c src/operator/matrix_free.c src/operator/matrix_free.h \
    src/operator/volumes.c src/operator/volumes.h src/precond/cycle.c src/precond/cycle.h src/precond/hierarchy.c \
    src/precond/hierarchy.h src/precond/ic.c src/precond/ic.h src/precond/jacobi.c src/precond/jacobi.h \
    src/precond/modes.c src/precond/modes.h src/precond/precond.c src/precond/precond.h src/precond/profile.c \
    src/precond/profile.h src/precond/setup/across.c src/precond/setup/across.h src/precond/setup/aggregate.c \
    src/precond/setup/aggregate.h src/precond/setup/border.c src/precond/setup/border.h src/precond/setup/coarsen.c \
    src/precond/setup/coarsen.h src/precond/setup/direct.c src/precond/setup/direct.h src/precond/setup/engine.c \
    src/precond/setup/engine.h src/precond/setup/galerkin.c src/precond/setup/on_cores.c src/precond/setup/packing.c \
    src/precond/setup/packing.h src/precond/setup/spectrum.c src/precond/setup/spectrum.h src/precond/source.h \
    src/precond/triangle.c src/precond/triangle.h src/ranks/ranks.c src/ranks/ranks.h src/ranks/transport.h \
    src/ranks/window.c src/ranks/window.h src/runtime/activity.c src/runtime/activity.h src/runtime/batch.c \
    src/runtime/batch.h src/runtime/calibration.c src/runtime/calibration.h src/runtime/choice.c src/runtime/choice.h \
    src/runtime/data.c src/runtime/data.h src/runtime/demand.c src/runtime/demand.h src/runtime/environment.c \
    src/runtime/environment.h src/runtime/ferry.c src/runtime/ferry.h src/runtime/forecast.c src/runtime/forecast.h \
    src/runtime/guest.c src/runtime/guest.h src/runtime/host_share.c src/runtime/lane.c src/runtime/lane.h \
    src/runtime/machine.c src/runtime/machine.h src/runtime/model.c src/runtime/model.h src/runtime/named.c \
    src/runtime/named.h src/runtime/nearby.c src/runtime/nearby.h src/runtime/placement.c src/runtime/placement.h \
    src/runtime/plan.c src/runtime/plan.h src/runtime/queries.c src/runtime/runtime.c src/runtime/runtime.h \
    src/runtime/samples.c src/runtime/samples.h src/runtime/step.h src/runtime/task.c src/runtime/task.h \
    src/runtime/team.c src/runtime/team.h src/solver/api.c src/solver/automatic.c src/solver/automatic.h \
    src/solver/cg.c src/solver/cg.h src/solver/confirm.c src/solver/confirm.h src/solver/dirichlet.c \
    src/solver/dirichlet.h src/solver/global_sum.c src/solver/global_sum.h src/solver/history.c src/solver/history.h \
    src/solver/iteration.c src/solver/iteration.h src/solver/needs.c src/solver/needs.h src/solver/reduction.c \
    src/solver/reduction.h src/solver/results.c src/solver/setup.c src/solver/solve.c src/solver/solver.h \
    src/solver/stopping.c src/solver/stopping.h src/solver/transfer.c src/solver/transfer.h
if WITH_CUDA
libinternal_la_SOURCES += $(cuda_kernels) $(cuda_setup) cuda/device.cu src/precond/setup/on_gpu.c
else
libinternal_la_SOURCES += cuda/no_device.c
endif
if WITH_MPI
libinternal_la_SOURCES += src/ranks/mpi.c
else
libinternal_la_SOURCES += src/ranks/no_mpi.c
endif
if WITH_LIBARCHIVE
libinternal_la_SOURCES += src/io/archive.c
else
libinternal_la_SOURCES += src/io/no_archive.c
endif
libinternal_la_LIBADD = libcharconv.la $(kernel_libraries) $(STARPU_LIBS) $(HWLOC_LIBS) $(CUDA_LIBS) $(ARCHIVE_LIBS) \
    $(METIS_LIBS) $(MPI_LIBS) $(CHARCONV_LIBS)

lib_LTLIBRARIES = libstarcg.la
libstarcg_la_SOURCES =
libstarcg_la_LIBADD = libinternal.la
libstarcg_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined
include_HEADERS = include/starcg.h
pkginclude_HEADERS = \
    include/starcg/codelet.h include/starcg/grid.h include/starcg/map_reduce.cuh include/starcg/map_reduce.h \
    include/starcg/operations.h include/starcg/ranks.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = starcg.pc starcg-starpu.pc

pkglibexec_PROGRAMS = calibrator
calibrator_SOURCES = src/runtime/calibrator.c
calibrator_LDADD = $(STARPU_LIBS)

# ---- The command ----

bin_PROGRAMS = starcg
starcg_SOURCES = \
    src/cli/arguments.c src/cli/cli.h src/cli/convert.c src/cli/errors.c src/cli/geometry.c src/cli/info.c \
    src/cli/interrupt.c src/cli/interrupt.h src/cli/json.c src/cli/json.h src/cli/launch.c src/cli/launch.h \
    src/cli/machine.c src/cli/main.c src/cli/progress.c src/cli/progress.h src/cli/queries.c src/cli/report.c \
    src/cli/report.h src/cli/report_json.c src/cli/report_text.c src/cli/solve.c src/cli/terminal.c src/cli/trial.c \
    src/cli/trial.h src/cli/tune.c src/cli/vectors.c src/cli/vectors.h
starcg_LDADD = libstarcg.la

# ---- Tests ----

check_PROGRAMS = $(test_programs) $(example_programs)
test_programs = \
    tests/add_localised.test tests/axpby.test tests/blocked.test tests/coarsen.test tests/convert.test \
    tests/dot.test tests/ell_spmv.test tests/encodings.test tests/fill.test tests/gather.test tests/grid.test \
    tests/guest.test tests/import.test tests/integrate.test tests/map_reduce.test tests/no_memory.test \
    tests/ordering.test tests/pack.test tests/paste.test tests/plan.test tests/precond.test tests/reduce.test \
    tests/resources.test tests/reuse.test tests/solver.test tests/spmv.test tests/stencil.test tests/stress.test \
    tests/substitute.test tests/team.test tests/update_direction.test tests/update_residual.test tests/user.test
test_scripts = \
    tests/cli.py tests/docs.py tests/examples.py tests/faults.py tests/files.py tests/formats.py tests/generators.py \
    tests/outcomes.py tests/plots.py tests/preconditioners.py tests/promises.py tests/ranks.py tests/same_bits.py \
    tests/schedulers.py tests/setup.py tests/terminal.py
TESTS = $(test_programs) $(test_scripts)
EXTRA_DIST += $(test_scripts) tests/fuzz/reader.c tests/fuzz/run.sh tests/installed.sh tests/promises.txt tests/support/harness.py \
    tests/support/samples.py

check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/matrices.c tests/support/matrices.h tests/support/tap.c tests/support/tap.h \
    tests/support/solving.c tests/support/solving.h tests/support/trial.c tests/support/trial.h \
    tests/support/laplacians.c tests/support/laplacians.h \
    tests/support/products.c tests/support/products.h tests/support/volumes.c tests/support/volumes.h
LDADD = tests/libsupport.la libinternal.la
failing_sources = tests/support/failing.c tests/support/failing.h
failing_flags = $(AM_LDFLAGS) -Wl,--wrap=allocate,--wrap=allocate_zeroed,--wrap=reserve
tests_no_memory_test_SOURCES = tests/no_memory.c $(failing_sources)
tests_no_memory_test_LDFLAGS = $(failing_flags)
tests_spread_SOURCES = tests/spread.c $(failing_sources)
tests_spread_LDFLAGS = $(failing_flags)
if WITH_MPI
check_PROGRAMS += tests/spread examples/ranks
endif

TEST_EXTENSIONS = .test .py
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(TEST_LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export STARCG='$(abs_builddir)/starcg' STARCG_CALIBRATOR='$(abs_builddir)/calibrator' STARPU_SILENT=1 \
    MPIEXEC='$(MPIEXEC)' WITH_LIBARCHIVE=$(with_libarchive) STARPU_PERF_MODEL_DIR='$(abs_builddir)/tests/sampling';

installcheck-local:
	NVCC='$(NVCC)' PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)' $(srcdir)/tests/installed.sh $(docdir)/examples $(bindir) $(pkgconfigdir)

clean-local:
	rm -rf tests/sampling

# ---- Examples: they see only the public library ----

example_programs = examples/csr examples/matrix_free examples/reduction examples/time_stepping
with_starpu = libstarcg.la $(STARPU_LIBS) $(CUDA_LIBS)
examples_csr_LDADD = libstarcg.la
examples_matrix_free_LDADD = $(with_starpu)
examples_ranks_LDADD = libstarcg.la $(MPI_LIBS)
examples_reduction_LDADD = $(with_starpu)
examples_time_stepping_LDADD = libstarcg.la

check_LTLIBRARIES += examples/plugin/l1.la
examples_plugin_l1_la_SOURCES = examples/plugin/l1.c examples/plugin/l1.h
examples_plugin_l1_la_CPPFLAGS = $(AM_CPPFLAGS)
examples_plugin_l1_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -rpath /nowhere
examples_plugin_l1_la_LIBADD = $(with_starpu)
if WITH_CUDA
examples_plugin_l1_la_SOURCES += examples/plugin/l1_cuda.cu
examples_plugin_l1_la_CPPFLAGS += -DL1_CUDA
examples_reduction_SOURCES = examples/reduction_cuda.cu
else
examples_reduction_SOURCES = examples/reduction.c
endif

# ---- Benchmarks; BENCH_FLAGS are those of the script that runs ----

EXTRA_PROGRAMS = bench/operations bench/operations_peer bench/petsc bench/triad bench/vendor
cuda_peer_sources = bench/cuda_tools.c bench/cuda_tools.h bench/tools.h bench/vendor_steps.cu bench/vendor_steps.h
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
EXTRA_DIST += bench/chart.py bench/iterations.py bench/operations.py bench/placement.py bench/ranks.py \
    bench/reading.py bench/solutions.py
CLEANFILES = $(EXTRA_PROGRAMS)

bench_programs = bench/operations bench/triad
if HAVE_PETSC
bench_programs += bench/petsc
endif
if WITH_CUDA
bench_programs += bench/operations_peer bench/vendor
endif

.PHONY: bench bench-programs bench-iterations bench-operations bench-placement bench-ranks bench-reading bench-solutions
bench-programs: starcg $(bench_programs)
bench-iterations: bench-programs
	$(PYTHON) $(srcdir)/bench/iterations.py $(BENCH_FLAGS)
bench-operations: bench-programs
	STARPU_SILENT=1 $(PYTHON) $(srcdir)/bench/operations.py
bench-placement: bench-programs
	$(PYTHON) $(srcdir)/bench/placement.py $(BENCH_FLAGS)
bench-solutions: bench-programs
	$(PYTHON) $(srcdir)/bench/solutions.py $(BENCH_FLAGS)
bench-ranks: starcg
	$(PYTHON) $(srcdir)/bench/ranks.py $(BENCH_FLAGS)
bench-reading: starcg
	$(PYTHON) $(srcdir)/bench/reading.py
bench: bench-iterations
	$(MAKE) $(AM_MAKEFLAGS) bench-operations

ACLOCAL_AMFLAGS = -I m4

include_paths = -I$(srcdir) -I$(srcdir)/src -I$(srcdir)/include
# starcg does not use StarPU's helpers for cuSPARSE. Their include guard keeps the long cusparse.h out of every file.
AM_CPPFLAGS = -include config.h $(include_paths) $(STARPU_CFLAGS) $(MPI_CFLAGS) $(HWLOC_CFLAGS) $(ARCHIVE_CFLAGS) \
    -D__STARPU_CUSPARSE_H__ -DCALIBRATOR_PATH='"$(pkglibexecdir)/calibrator"'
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
    docs/adding-a-codelet.md docs/api.md docs/architecture.md docs/command-line.md docs/distributed.md \
    docs/environment.md docs/files.md docs/fortran.md docs/grid-operator.md docs/installing.md docs/many-solves.md \
    docs/methods.md docs/migrating.md docs/multigrid.md docs/not-converging.md docs/operations.md docs/performance.md \
    docs/petsc.md docs/preconditioners.md docs/python.md docs/ranks.md docs/scheduling.md docs/stopping.md \
    docs/terms.md docs/tuning.md docs/tutorial.md
picturedir = $(pagedir)/pictures
dist_picture_DATA = \
    docs/pictures/time-to-solution.svg docs/pictures/tutorial-amg.svg docs/pictures/tutorial-default.svg \
    docs/pictures/tutorial-dmda.svg docs/pictures/tutorial-jacobi.svg
nobase_dist_doc_DATA = \
    examples/check.h examples/cmake/CMakeLists.txt examples/csr.c examples/csr.f90 examples/heat_sink.py \
    examples/matrix_free.c examples/plugin/Makefile examples/plugin/l1.c examples/plugin/l1.h examples/plugin/l1_cuda.cu \
    examples/plugin/squared.c examples/plugin/two_jacobi.c examples/policy/round_robin.c examples/ranks.c \
    examples/reduction.c examples/reduction_cuda.cu examples/sweep.c examples/time_stepping.c
completiondir = $(datadir)/bash-completion/completions

install-data-local:
	$(MKDIR_P) $(DESTDIR)$(completiondir)
	$(INSTALL_DATA) $(srcdir)/scripts/starcg.bash $(DESTDIR)$(completiondir)/starcg

uninstall-local:
	rm -f $(DESTDIR)$(completiondir)/starcg

# ---- Operations: a file each in codelets/, cpu/, cuda/ and tests/ ----

codelets = \
    codelets/add_localised.c codelets/axpby.c codelets/capture.c codelets/capture.h codelets/cg_loop.c \
    codelets/cg_loop.h codelets/check.c codelets/check.h codelets/codelets.h codelets/convert.c codelets/define.c \
    codelets/define.h codelets/dot.c codelets/ell_spmv.c codelets/fill.c codelets/gather.c codelets/integrate.c \
    codelets/lincomb.c codelets/map_reduce.c codelets/pack.c codelets/paste.c codelets/reduce.c codelets/spmv.c \
    codelets/stencil.c codelets/triangular_solve.c codelets/update_direction.c codelets/update_residual.c
cpu_kernels = \
    cpu/add_localised.c cpu/axpby.c cpu/convert.c cpu/dot.c cpu/ell_spmv.c cpu/fill.c cpu/gather.c cpu/integrate.c \
    cpu/lincomb.c cpu/map_reduce.c cpu/pack.c cpu/paste.c cpu/reduce.c cpu/spmv.c cpu/stencil.c cpu/triangular_solve.c \
    cpu/update_direction.c cpu/update_residual.c
cpu_headers = \
    cpu/level.h cpu/recurrences.h cpu/scalar.h cpu/simd.h cpu/slices.h cpu/sums.h cpu/wide.h
cuda_kernels = \
    cuda/add_localised.cu cuda/axpby.cu cuda/cg_loop.cu cuda/convert.cu cuda/dot.cu cuda/ell_spmv.cu cuda/fill.cu \
    cuda/gather.cu cuda/integrate.cu cuda/lincomb.cu cuda/map_reduce.cu cuda/pack.cu cuda/paste.cu cuda/reduce.cu \
    cuda/spmv.cu cuda/stencil.cu cuda/triangular_solve.cu cuda/update_direction.cu cuda/update_residual.cu

# ---- The layers: each lists its own sources and tests ----

test_programs = \
    tests/codelets/add_localised.test tests/codelets/axpby.test tests/codelets/convert.test tests/codelets/dot.test \
    tests/codelets/ell_spmv.test tests/codelets/fill.test tests/codelets/gather.test tests/codelets/integrate.test \
    tests/codelets/lincomb.test tests/codelets/map_reduce.test tests/codelets/pack.test tests/codelets/paste.test \
    tests/codelets/reduce.test tests/codelets/spmv.test tests/codelets/stencil.test \
    tests/codelets/triangular_solve.test tests/codelets/update_direction.test tests/codelets/update_residual.test
test_scripts = \
    tests/bindings/autograd.py tests/bindings/fortran.py tests/bindings/on_gpu.py tests/bindings/petsc.py \
    tests/bindings/scipy_suite.py tests/bindings/solver.py tests/bindings/stand_ins.py tests/cli/cli.py \
    tests/cli/faults.py tests/cli/outputs.py tests/cli/signals.py tests/cli/terminal.py tests/cli/tune.py \
    tests/docs.py tests/examples.py tests/layers.py tests/promises.py tests/setup.py tests/tutorial.py

include src/base/Makefile.inc
include src/blocks/Makefile.inc
include src/comm/Makefile.inc
include src/io/Makefile.inc
include src/krylov/Makefile.inc
include src/linop/Makefile.inc
include src/precond/Makefile.inc
include src/precond/amg/Makefile.inc
include src/runtime/Makefile.inc
include src/solver/Makefile.inc
include src/sparse/Makefile.inc

# ---- CPU kernels: compiled once for each SIMD level and element type ----

portable_flags = $(AM_CFLAGS) $(PORTABLE_CFLAGS) -DKERNEL_LEVEL=portable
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
    cuda/cg_loop_staging.cuh cuda/device.h cuda/grid_barrier.cuh cuda/launch.cuh cuda/recurrences.cuh cuda/scalar.cuh \
    cuda/slices.cuh cuda/sums.cuh cuda/updates.cuh
kernel_headers = \
    src/base/integers.h src/kernel/calls.h src/kernel/cg_loop.h src/kernel/complex.h src/kernel/kernel.h \
    src/kernel/reductions.h src/kernel/scalars.h src/kernel/sell.h src/kernel/stencil.h src/kernel/sums.h \
    src/kernel/volumes.h
nvcc_flags = -std=c++17 -fmad=false $(CUDA_ARCH_FLAGS) $(include_paths) $(filter-out -pthread,$(STARPU_CFLAGS)) $(NVCCFLAGS)

SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(NVCC) --compiler-options=-fPIC $(nvcc_flags) -c -o $@ $<
.cu.lo:
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(NVCC) -prefer-non-pic \
	    --compiler-options=-fPIC,-fvisibility=hidden $(nvcc_flags) -c -o $@ $<

host_krylov_headers = %/history.h %/krylov.h %/method.h %/operations.h %/pause.h %/run.h
recurrence_headers = $(filter-out $(host_krylov_headers),$(filter %.h,$(krylov_sources)))
$(cuda_kernels:.cu=.lo) cuda/device.lo cuda/memory.lo: $(recurrence_headers) $(cuda_headers) $(kernel_headers) $(include_HEADERS) $(pkginclude_HEADERS)

$(cuda_setup:.cu=.lo): $(cuda_headers) $(kernel_headers) $(setup_headers) $(include_HEADERS)

# ---- The library; tests link libinternal, whose symbols are all within reach ----

noinst_LTLIBRARIES = libinternal.la libcharconv.la $(kernel_libraries)
# Apart, because libtool drops -lstdc++ from the needs of a library that has C++ in it.
libcharconv_la_SOURCES = src/io/text/charconv.cpp src/io/text/charconv.h
libinternal_la_SOURCES = $(codelets) cpu/level.c cpu/recurrences.c $(cpu_headers) $(cuda_headers) $(kernel_headers) $(setup_headers) \
    $(base_sources) $(blocks_sources) $(comm_sources) $(io_sources) $(krylov_sources) \
    $(linop_sources) $(precond_sources) $(amg_sources) $(runtime_sources) $(solver_sources) $(sparse_sources)
if WITH_CUDA
libinternal_la_SOURCES += $(cuda_kernels) $(cuda_setup) cuda/device.cu cuda/memory.cu
else
libinternal_la_SOURCES += cuda/no_device.c cuda/setup/no_device.c
endif
if WITH_MPI
libinternal_la_SOURCES += src/comm/funnel.c src/comm/funnel.h src/comm/mpi.c
else
libinternal_la_SOURCES += src/comm/no_mpi.c
endif
if WITH_LIBARCHIVE
libinternal_la_SOURCES += src/io/archive.c
else
libinternal_la_SOURCES += src/io/no_archive.c
endif
if WITH_MATIO
libinternal_la_SOURCES += src/io/formats/matio.c
else
libinternal_la_SOURCES += src/io/formats/no_matio.c
endif
src/io/formats/matio.lo: AM_CPPFLAGS += $(MATIO_CFLAGS) -DMATIO_LIBRARY='"$(MATIO_LIBRARY)"'
libinternal_la_LIBADD = libcharconv.la $(kernel_libraries) $(STARPU_LIBS) $(HWLOC_LIBS) $(CUDA_LIBS) $(ARCHIVE_LIBS) \
    $(METIS_LIBS) $(MPI_LIBS) $(CHARCONV_LIBS)

lib_LTLIBRARIES = libstarcg.la
libstarcg_la_SOURCES =
libstarcg_la_LIBADD = libinternal.la
# dlclose must not unmap the code that StarPU's workers run.
libstarcg_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined -Wl,-z,nodelete
include_HEADERS = include/starcg.h
pkginclude_HEADERS = \
    include/starcg/codelet.h include/starcg/grid.h include/starcg/map_reduce.cuh include/starcg/map_reduce.h \
    include/starcg/operations.h include/starcg/ranks.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = starcg.pc starcg-starpu.pc

pkglibexec_PROGRAMS = calibrator
calibrator_SOURCES = src/runtime/starpu/calibrator.c
calibrator_LDADD = $(STARPU_LIBS)

# ---- The command ----

bin_PROGRAMS = starcg
starcg_SOURCES = \
    src/cli/arguments.c src/cli/cli.h src/cli/convert.c src/cli/errors.c src/cli/geometry.c src/cli/info.c \
    src/cli/interrupt.c src/cli/interrupt.h src/cli/json.c src/cli/json.h src/cli/launch.c src/cli/launch.h \
    src/cli/machine.c src/cli/main.c src/cli/outputs.c src/cli/outputs.h src/cli/progress.c src/cli/progress.h \
    src/cli/queries.c src/cli/report.c src/cli/report.h src/cli/report_json.c src/cli/report_text.c src/cli/solve.c \
    src/cli/terminal.c src/cli/trial.c src/cli/trial.h src/cli/tune.c src/cli/tune.h src/cli/tune_report.c \
    src/cli/vectors.c src/cli/vectors.h
starcg_LDADD = libstarcg.la

include bindings/Makefile.inc

# ---- Tests ----

check_PROGRAMS = $(test_programs) $(example_programs)
TESTS = $(test_programs) $(test_scripts)
EXTRA_DIST += $(test_scripts) tests/fuzz/reader.c tests/fuzz/run.sh tests/fuzz/seeds.py tests/installed.sh tests/promises.txt \
    tests/bindings/fortran_host.f90 tests/bindings/petsc_host.c tests/bindings/wheel_contents.py \
    tests/support/exports.py tests/support/harness.py \
    tests/support/package.py tests/support/reading.py tests/support/samples.py tests/support/systems.py

check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = \
    tests/support/hard_reference.c tests/support/hard_systems.c tests/support/hard_systems.h \
    tests/support/grids.c tests/support/grids.h tests/support/laplacians.c tests/support/laplacians.h \
    tests/support/matrices.c tests/support/matrices.h tests/support/products.c tests/support/products.h \
    tests/support/solving.c tests/support/solving.h tests/support/tap.c tests/support/tap.h tests/support/trial.c \
    tests/support/trial.h tests/support/volumes.c tests/support/volumes.h
LDADD = tests/libsupport.la libinternal.la
failing_sources = tests/support/failing.c tests/support/failing.h
failing_flags = $(AM_LDFLAGS) -Wl,--wrap=allocate,--wrap=allocate_zeroed,--wrap=reserve
tests_solver_no_memory_test_SOURCES = tests/solver/no_memory.c $(failing_sources)
tests_solver_no_memory_test_LDFLAGS = $(failing_flags)
tests_comm_distributed_SOURCES = tests/comm/distributed.c $(failing_sources)
tests_comm_distributed_LDFLAGS = $(failing_flags)
tests_comm_guest_LDADD = libstarcg.la $(MPI_LIBS)
tests_runtime_loading_test_SOURCES = tests/runtime/loading.c
tests_runtime_loading_test_CPPFLAGS = $(AM_CPPFLAGS) -DBUILD_FOLDER='"$(abs_builddir)"'
tests_runtime_loading_test_LDADD =
tests_runtime_loading_test_DEPENDENCIES = libstarcg.la examples/policy/round_robin.la
tests_runtime_shared_cores_test_SOURCES = tests/runtime/shared_cores.c
tests_runtime_shared_cores_test_LDFLAGS = $(AM_LDFLAGS) \
    -Wl,--wrap=clock_gettime,--wrap=getrusage,--wrap=sched_getcpu,--wrap=sched_getaffinity,--wrap=sched_setaffinity \
    -Wl,--wrap=machine_topology,--wrap=starpu_worker_get_id,--wrap=starpu_worker_get_count \
    -Wl,--wrap=starpu_cpu_worker_get_count
if WITH_MPI
check_PROGRAMS += tests/comm/distributed tests/comm/guest examples/ranks
endif

if WITH_CUDA
check_LTLIBRARIES += tests/libcuda.la
endif
tests_libcuda_la_SOURCES = tests/support/stand_in_cuda.c
tests_libcuda_la_LDFLAGS = -version-number 1 -rpath /nowhere

TEST_EXTENSIONS = .test .py
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(TEST_LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export STARCG='$(abs_builddir)/starcg' STARCG_CALIBRATOR='$(abs_builddir)/calibrator' \
    STARCG_CHOLMOD='$(abs_builddir)/.libs/cholmod.so' \
    PYTHONPATH='$(abs_srcdir)/tests' MPIEXEC='$(MPIEXEC)' \
    WITH_LIBARCHIVE=$(with_libarchive) MATIO_LIBRARY='$(MATIO_LIBRARY)' STARPU_PERF_MODEL_DIR='$(abs_builddir)/tests/sampling';

installcheck-local:
	NVCC='$(NVCC)' PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)' $(srcdir)/tests/installed.sh $(docdir)/examples $(bindir) $(pkgconfigdir)

clean-local:
	rm -rf python tests/sampling

# ---- Examples: they see only the public library ----

example_programs = examples/csr examples/matrix_free examples/reduction examples/sweep examples/time_stepping
with_starpu = libstarcg.la $(STARPU_LIBS) $(CUDA_LIBS)
examples_csr_LDADD = libstarcg.la
examples_matrix_free_LDADD = $(with_starpu)
examples_ranks_LDADD = libstarcg.la $(MPI_LIBS)
examples_reduction_LDADD = $(with_starpu)
examples_sweep_LDADD = libstarcg.la
examples_time_stepping_LDADD = libstarcg.la

check_LTLIBRARIES += examples/plugin/l1.la examples/plugin/squared.la examples/plugin/two_jacobi.la
plugin_flags = $(AM_LDFLAGS) -module -avoid-version -rpath /nowhere
check_LTLIBRARIES += examples/policy/round_robin.la
examples_policy_round_robin_la_LDFLAGS = $(plugin_flags)
examples_policy_round_robin_la_LIBADD = $(STARPU_LIBS)
examples_plugin_squared_la_LDFLAGS = $(plugin_flags)
examples_plugin_squared_la_LIBADD = $(with_starpu)
examples_plugin_two_jacobi_la_LDFLAGS = $(plugin_flags)
examples_plugin_two_jacobi_la_LIBADD = $(with_starpu)
examples_plugin_l1_la_SOURCES = examples/plugin/l1.c examples/plugin/l1.h
examples_plugin_l1_la_CPPFLAGS = $(AM_CPPFLAGS)
examples_plugin_l1_la_LDFLAGS = $(plugin_flags)
examples_plugin_l1_la_LIBADD = $(with_starpu)
if WITH_CUDA
examples_plugin_l1_la_SOURCES += examples/plugin/l1_cuda.cu
examples_plugin_l1_la_CPPFLAGS += -DL1_CUDA
examples_reduction_SOURCES = examples/reduction_cuda.cu
else
examples_reduction_SOURCES = examples/reduction.c
endif

# ---- The first release's examples, compiled with its headers and linked to this library ----

EXTRA_DIST += tests/released/include
check_PROGRAMS += tests/released/examples/csr tests/released/examples/matrix_free tests/released/examples/reduction \
    tests/released/examples/time_stepping
check_LTLIBRARIES += tests/released/examples/plugin/l1.la
tests/released/%.o: include_paths = -I$(srcdir)/tests/released/include
tests/released/%.lo: include_paths = -I$(srcdir)/tests/released/include
tests_released_examples_csr_SOURCES = tests/released/examples/csr.c tests/released/examples/check.h
tests_released_examples_csr_LDADD = libstarcg.la
tests_released_examples_matrix_free_LDADD = $(with_starpu)
tests_released_examples_ranks_LDADD = libstarcg.la $(MPI_LIBS)
tests_released_examples_reduction_LDADD = $(with_starpu)
tests_released_examples_time_stepping_LDADD = libstarcg.la
tests_released_examples_plugin_l1_la_SOURCES = tests/released/examples/plugin/l1.c tests/released/examples/plugin/l1.h
tests_released_examples_plugin_l1_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_released_examples_plugin_l1_la_LDFLAGS = $(plugin_flags)
tests_released_examples_plugin_l1_la_LIBADD = $(with_starpu)
if WITH_CUDA
tests_released_examples_plugin_l1_la_SOURCES += tests/released/examples/plugin/l1_cuda.cu
tests_released_examples_plugin_l1_la_CPPFLAGS += -DL1_CUDA
tests_released_examples_reduction_SOURCES = tests/released/examples/reduction_cuda.cu
else
tests_released_examples_reduction_SOURCES = tests/released/examples/reduction.c
endif
if WITH_MPI
check_PROGRAMS += tests/released/examples/ranks
endif

include bench/Makefile.inc

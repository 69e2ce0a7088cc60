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
    docs/installing.md docs/methods.md docs/migrating.md docs/operations.md docs/performance.md \
    docs/fortran.md docs/petsc.md docs/python.md docs/preconditioners.md docs/speed-ups.svg docs/stopping.md docs/tuning.md
nobase_dist_doc_DATA = \
    examples/cmake/CMakeLists.txt examples/csr.f90 \
    examples/check.h examples/csr.c examples/matrix_free.c examples/plugin/Makefile examples/plugin/l1.c \
    examples/plugin/l1.h examples/plugin/l1_cuda.cu examples/plugin/squared.c examples/plugin/two_jacobi.c \
    examples/ranks.c examples/reduction.c examples/reduction_cuda.cu examples/time_stepping.c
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
    cuda/cg_loop_staging.cuh cuda/device.h cuda/grid_barrier.cuh cuda/launch.cuh cuda/recurrences.cuh cuda/scalar.cuh \
    cuda/slices.cuh cuda/sums.cuh cuda/updates.cuh
kernel_headers = \
    src/base/integers.h src/kernel/calls.h src/kernel/cg_loop.h src/kernel/complex.h src/kernel/kernel.h \
    src/kernel/reductions.h src/kernel/scalars.h src/kernel/sell.h src/kernel/stencil.h src/kernel/sums.h \
    src/kernel/volumes.h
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

host_krylov_headers = %/history.h %/krylov.h %/method.h %/operations.h %/pause.h %/run.h
recurrence_headers = $(filter-out $(host_krylov_headers),$(filter %.h,$(krylov_sources)))
$(cuda_kernels:.cu=.lo) cuda/device.lo: $(recurrence_headers) $(cuda_headers) $(kernel_headers) $(include_HEADERS) $(pkginclude_HEADERS)

$(cuda_setup:.cu=.lo): $(cuda_headers) $(kernel_headers) $(setup_headers) $(include_HEADERS)

# ---- The library; tests link libinternal, whose symbols are all within reach ----

base_sources = \
    src/base/arguments.c src/base/arguments.h src/base/clock.h src/base/error.c src/base/error.h src/base/integers.h \
    src/base/json_string.h src/base/memory.c src/base/memory.h src/base/output.c src/base/output.h src/base/parallel.c \
    src/base/parallel.h src/base/resources.c src/base/resources.h src/base/settings.c src/base/settings.h \
    src/base/output_paths.h src/base/overlay.c src/base/overlay.h src/base/text.c src/base/text.h src/base/threads.c \
    src/base/threads.h
blocks_sources = \
    src/blocks/block_matrix.c src/blocks/block_matrix.h src/blocks/block_vector.c src/blocks/block_vector.h \
    src/blocks/encodings/band.c src/blocks/encodings/diagonals.c src/blocks/encodings/indexed.c \
    src/blocks/encodings/packer.h src/blocks/encodings/patterns.c src/blocks/encodings/patterns.h \
    src/blocks/encodings/stencil.c src/blocks/encodings/windows.c src/blocks/first_touch.c src/blocks/first_touch.h \
    src/blocks/ghosts.c src/blocks/ghosts.h src/blocks/global_sum.c src/blocks/global_sum.h src/blocks/halo.c \
    src/blocks/halo.h src/blocks/links.c src/blocks/links.h src/blocks/packed_matrix.c src/blocks/packed_matrix.h \
    src/blocks/partition.c src/blocks/partition.h src/blocks/reduction.c src/blocks/reduction.h src/blocks/sell_pack.c \
    src/blocks/sell_pack.h src/blocks/storage.c src/blocks/transfer.c src/blocks/transfer.h
comm_sources = \
    src/comm/index_map.c src/comm/index_map.h src/comm/ranks.c src/comm/ranks.h src/comm/self.c src/comm/transport.h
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
krylov_sources = \
    src/krylov/bicgstab.c src/krylov/bicgstab.h src/krylov/cg.c src/krylov/cg.h src/krylov/cocg.c src/krylov/cocg.h \
    src/krylov/flexible_cg.c src/krylov/flexible_cg.h src/krylov/history.c src/krylov/history.h src/krylov/krylov.c \
    src/krylov/krylov.h src/krylov/method.c src/krylov/method.h src/krylov/minres.c src/krylov/minres.h \
    src/krylov/operations.c src/krylov/operations.h src/krylov/pause.c src/krylov/pause.h src/krylov/recurrences.h \
    src/krylov/run.c src/krylov/run.h src/krylov/single_reduction.c src/krylov/single_reduction.h
linop_sources = \
    src/linop/context.c src/linop/context.h src/linop/context_operations.c src/linop/grid.c src/linop/grid.h \
    src/linop/host_function.c src/linop/host_function.h \
    src/linop/grid_laplacian.c src/linop/grid_slabs.c src/linop/inverse_diagonal.c src/linop/inverse_diagonal.h \
    src/linop/linop.c src/linop/linop.h src/linop/matrix_free.c src/linop/matrix_free.h src/linop/operation.c \
    src/linop/operation.h src/linop/stored.c src/linop/stored.h src/linop/volumes.c src/linop/volumes.h
precond_sources = \
    src/precond/amg.c src/precond/amg/aggregate.c src/precond/amg/aggregate.h src/precond/amg/border.c \
    src/precond/amg/border.h src/precond/amg/coarsen.c src/precond/amg/coarsen.h src/precond/amg/cycle.c \
    src/precond/amg/cycle.h src/precond/amg/direct.c src/precond/amg/direct.h src/precond/amg/distributed.c \
    src/precond/amg/distributed.h src/precond/amg/engine.c src/precond/amg/engine.h src/precond/amg/galerkin.c \
    src/precond/amg/hierarchy.c src/precond/amg/hierarchy.h src/precond/amg/near_nullspace.c \
    src/precond/amg/near_nullspace.h src/precond/amg/on_cores.c src/precond/amg/packing.c src/precond/amg/packing.h \
    src/precond/amg/smoother.c src/precond/amg/smoother.h src/precond/amg/spectrum.c src/precond/amg/spectrum.h \
    src/precond/chebyshev.c src/precond/ic.c src/precond/jacobi.c src/precond/profile.c src/precond/profile.h \
    src/precond/registry.c src/precond/registry.h src/precond/triangle.c src/precond/triangle.h
runtime_sources = \
    src/runtime/batch/activity.c src/runtime/batch/activity.h src/runtime/batch/batch.c src/runtime/batch/batch.h \
    src/runtime/batch/batch_codelet.c src/runtime/batch/batch_codelet.h src/runtime/batch/deferred.c \
    src/runtime/batch/deferred.h src/runtime/batch/fault.c src/runtime/batch/fault.h src/runtime/batch/parallel_task.c \
    src/runtime/batch/parallel_task.h src/runtime/batch/step.h src/runtime/batch/step_queue.c \
    src/runtime/batch/step_queue.h src/runtime/batch/task.c src/runtime/batch/task.h src/runtime/batch/task_builder.c \
    src/runtime/batch/task_builder.h \
    src/runtime/batch/block_memory.c src/runtime/batch/builder_state.h src/runtime/data/pool.c src/runtime/data/pool.h src/runtime/data/staged_copy.c \
    src/runtime/data/staged_copy.h src/runtime/machine/cost_model.c src/runtime/machine/cost_model.h \
    src/runtime/machine/device_choice.c src/runtime/machine/device_choice.h src/runtime/machine/host_share.c \
    src/runtime/machine/machine.c src/runtime/machine/machine.h src/runtime/machine/queries.c \
    src/runtime/machine/workers.c src/runtime/machine/workers.h src/runtime/sched/forecast.c \
    src/runtime/sched/forecast.h src/runtime/sched/model.c src/runtime/sched/model.h src/runtime/sched/placement.c \
    src/runtime/sched/placement.h src/runtime/starpu/bus_calibration.c src/runtime/starpu/bus_calibration.h \
    src/runtime/starpu/calibration.c src/runtime/starpu/calibration.h src/runtime/starpu/environment.c \
    src/runtime/starpu/environment.h src/runtime/starpu/runtime.c src/runtime/starpu/runtime.h \
    src/runtime/starpu/samples.c src/runtime/starpu/samples.h src/runtime/starpu/worker_binding.c \
    src/runtime/starpu/worker_binding.h src/runtime/starpu/worker_yield.c src/runtime/starpu/worker_yield.h \
    src/runtime/starpu/caller.h src/runtime/starpu/cuda_driver.c src/runtime/starpu/cuda_driver.h \
    src/runtime/starpu/discovery.c src/runtime/starpu/discovery.h src/runtime/starpu/warnings.c \
    src/runtime/starpu/warnings.h src/runtime/starpu/linger.c src/runtime/starpu/linger.h
solver_sources = \
    src/solver/api.c src/solver/automatic.c src/solver/automatic.h src/solver/batching.c src/solver/batching.h \
    src/solver/compatibility.c src/solver/compatibility.h src/solver/confirm.c src/solver/confirm.h \
    src/solver/diagnosis.c src/solver/diagnosis.h src/solver/error_test.c src/solver/error_test.h src/solver/iterates.c \
    src/solver/iterates.h src/solver/refinement.c src/solver/refinement.h src/solver/verdict.c src/solver/verdict.h \
    src/solver/examine.c src/solver/examine.h src/solver/doubt.c src/solver/doubt.h \
    src/solver/convergence_test.c src/solver/convergence_test.h src/solver/default_source.c \
    src/solver/default_source.h src/solver/dirichlet.c src/solver/dirichlet.h src/solver/estimate.c \
    src/solver/estimate.h src/solver/group.c src/solver/group.h src/solver/operators.c src/solver/operators.h \
    src/solver/options.c src/solver/options.h src/solver/plugin.c src/solver/plugin.h src/solver/potential.c \
    src/solver/recovery.c src/solver/recovery.h src/solver/results.c src/solver/scaling.c src/solver/scaling.h \
    src/solver/setup.c src/solver/solve.c src/solver/solver.h src/solver/user_operations.c \
    src/solver/user_operations.h
sparse_sources = \
    src/sparse/array.c src/sparse/array.h src/sparse/assemble.c src/sparse/assemble.h src/sparse/assembly_record.h \
    src/sparse/attachments.h src/sparse/csr.c src/sparse/csr.h src/sparse/describe.c src/sparse/distribute.c \
    src/sparse/distribute.h src/sparse/distribute_array.c src/sparse/distribute_array.h src/sparse/floating.c \
    src/sparse/floating.h \
    src/sparse/components.c src/sparse/components.h src/sparse/curvature.c src/sparse/curvature.h src/sparse/holds.c \
    src/sparse/holds.h src/sparse/empty_rows.c src/sparse/empty_rows.h src/sparse/row_scaling.c \
    src/sparse/row_scaling.h src/sparse/import.c src/sparse/import_rows.c src/sparse/matrix.c src/sparse/matrix.h \
    src/sparse/metis.c src/sparse/ordering.c src/sparse/ordering.h src/sparse/pivots.c src/sparse/pivots.h \
    src/sparse/rcm.c src/sparse/sort_rows.c src/sparse/sort_rows.h src/sparse/survey.c src/sparse/survey.h \
    src/sparse/one_triangle.c src/sparse/one_triangle.h \
    src/sparse/symmetry.c src/sparse/symmetry.h

noinst_LTLIBRARIES = libinternal.la libcharconv.la $(kernel_libraries)
# Apart, because libtool drops -lstdc++ from the needs of a library that has C++ in it.
libcharconv_la_SOURCES = src/io/text/charconv.cpp src/io/text/charconv.h
libinternal_la_SOURCES = $(codelets) cpu/level.c cpu/recurrences.c $(cpu_headers) $(cuda_headers) $(kernel_headers) $(setup_headers) \
    $(base_sources) $(blocks_sources) $(comm_sources) $(io_sources) $(krylov_sources) \
    $(linop_sources) $(precond_sources) $(runtime_sources) $(solver_sources) $(sparse_sources)
if WITH_CUDA
libinternal_la_SOURCES += $(cuda_kernels) $(cuda_setup) cuda/device.cu src/precond/amg/on_gpu.c
else
libinternal_la_SOURCES += cuda/no_device.c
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
    src/cli/machine.c src/cli/main.c src/cli/progress.c src/cli/progress.h src/cli/queries.c src/cli/report.c \
    src/cli/report.h src/cli/report_json.c src/cli/report_text.c src/cli/solve.c src/cli/terminal.c src/cli/trial.c \
    src/cli/trial.h src/cli/tune.c src/cli/vectors.c src/cli/vectors.h
starcg_SOURCES += src/cli/outputs.c src/cli/outputs.h
starcg_LDADD = libstarcg.la

include bindings/Makefile.inc

# ---- Tests ----

check_PROGRAMS = $(test_programs) $(example_programs)
test_programs = \
    tests/base/resources.test tests/blocks/block_matrix.test tests/blocks/encodings.test \
    tests/codelets/add_localised.test tests/codelets/axpby.test tests/codelets/convert.test tests/codelets/dot.test \
    tests/codelets/ell_spmv.test tests/codelets/fill.test tests/codelets/gather.test tests/codelets/integrate.test \
    tests/codelets/lincomb.test tests/codelets/map_reduce.test tests/codelets/pack.test tests/codelets/paste.test \
    tests/codelets/reduce.test tests/codelets/spmv.test tests/codelets/stencil.test \
    tests/codelets/triangular_solve.test tests/codelets/update_direction.test tests/codelets/update_residual.test \
    tests/krylov/methods.test tests/linop/composed.test tests/linop/grid.test tests/linop/grid_order.test \
    tests/linop/user.test tests/precond/coarsen.test tests/precond/grid_multigrid.test tests/precond/precond.test \
    tests/runtime/host_program.test tests/runtime/parallel_task.test tests/runtime/rewrites.test \
    tests/runtime/task_builder.test tests/solver/campaign.test tests/solver/isolation.test tests/solver/no_memory.test \
    tests/solver/potential.test tests/solver/reuse.test tests/solver/solver.test tests/solver/stress.test \
    tests/krylov/history.test tests/solver/changes.test tests/sparse/holds.test \
    tests/linop/host_function.test tests/solver/iterates.test tests/sparse/borrow.test \
    tests/sparse/import.test tests/sparse/ordering.test
test_programs += tests/runtime/fork.test tests/runtime/guest.test tests/runtime/loading.test
test_scripts = \
    tests/bindings/autograd.py tests/bindings/fortran.py tests/bindings/petsc.py tests/bindings/scipy_suite.py \
    tests/bindings/solver.py tests/bindings/stand_ins.py \
    tests/cli/cli.py tests/cli/faults.py tests/cli/outputs.py tests/cli/signals.py tests/cli/terminal.py \
    tests/comm/ranks.py tests/docs.py tests/examples.py \
    tests/io/exports.py tests/io/misreads.py tests/io/notations.py tests/io/variables.py \
    tests/io/files.py tests/io/formats.py tests/io/generators.py tests/io/plots.py tests/krylov/systems.py \
    tests/layers.py tests/precond/preconditioners.py tests/promises.py tests/runtime/schedulers.py tests/setup.py \
    tests/solver/answers.py tests/solver/outcomes.py tests/solver/same_bits.py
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
tests_runtime_loading_test_DEPENDENCIES = libstarcg.la examples/plugin/l1.la
if WITH_MPI
check_PROGRAMS += tests/comm/distributed tests/comm/guest examples/ranks
endif

TEST_EXTENSIONS = .test .py
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(TEST_LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export STARCG='$(abs_builddir)/starcg' STARCG_CALIBRATOR='$(abs_builddir)/calibrator' \
    PYTHONPATH='$(abs_srcdir)/tests' MPIEXEC='$(MPIEXEC)' \
    WITH_LIBARCHIVE=$(with_libarchive) MATIO_LIBRARY='$(MATIO_LIBRARY)' STARPU_PERF_MODEL_DIR='$(abs_builddir)/tests/sampling';

installcheck-local:
	NVCC='$(NVCC)' PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)' $(srcdir)/tests/installed.sh $(docdir)/examples $(bindir) $(pkgconfigdir)

clean-local:
	rm -rf python tests/sampling

# ---- Examples: they see only the public library ----

example_programs = examples/csr examples/matrix_free examples/reduction examples/time_stepping
with_starpu = libstarcg.la $(STARPU_LIBS) $(CUDA_LIBS)
examples_csr_LDADD = libstarcg.la
examples_matrix_free_LDADD = $(with_starpu)
examples_ranks_LDADD = libstarcg.la $(MPI_LIBS)
examples_reduction_LDADD = $(with_starpu)
examples_time_stepping_LDADD = libstarcg.la

check_LTLIBRARIES += examples/plugin/l1.la examples/plugin/squared.la examples/plugin/two_jacobi.la
plugin_flags = $(AM_LDFLAGS) -module -avoid-version -rpath /nowhere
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

# ---- Benchmarks; BENCH_FLAGS are those of the script that runs ----

EXTRA_PROGRAMS = bench/calls bench/operations bench/operations_peer bench/petsc bench/triad bench/vendor
cuda_peer_sources = bench/cuda_tools.c bench/cuda_tools.h bench/tools.h bench/vendor_steps.cu bench/vendor_steps.h
bench_calls_LDADD = libstarcg.la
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
EXTRA_DIST += bench/chart.py bench/formats.py bench/iterations.py bench/methods.py bench/operations.py bench/placement.py \
    bench/from_python.py bench/ranks.py bench/reading.py bench/solutions.py
CLEANFILES = $(EXTRA_PROGRAMS) $(made_for_bindings)

bench_programs = bench/calls bench/operations bench/triad
if HAVE_PETSC
bench_programs += bench/petsc
endif
if WITH_CUDA
bench_programs += bench/operations_peer bench/vendor
endif

.PHONY: bench bench-programs bench-iterations bench-methods bench-operations bench-placement bench-ranks bench-reading \
    bench-python bench-solutions
bench-programs: starcg $(bench_programs)
bench-iterations: bench-programs
	$(PYTHON) $(srcdir)/bench/iterations.py $(BENCH_FLAGS)
bench-methods: starcg examples/plugin/two_jacobi.la
	$(PYTHON) $(srcdir)/bench/methods.py $(BENCH_FLAGS)
bench-operations: bench-programs
	STARPU_SILENT=1 $(PYTHON) $(srcdir)/bench/operations.py
bench-placement: bench-programs
	$(PYTHON) $(srcdir)/bench/placement.py $(BENCH_FLAGS)
bench-solutions: bench-programs
	$(PYTHON) $(srcdir)/bench/solutions.py $(BENCH_FLAGS)
bench-python: all bench/calls
	PYTHONPATH=python $(PYTHON) $(srcdir)/bench/from_python.py $(BENCH_FLAGS)
bench-ranks: starcg
	$(PYTHON) $(srcdir)/bench/ranks.py $(BENCH_FLAGS)
bench-reading: starcg
	$(PYTHON) $(srcdir)/bench/reading.py
	$(PYTHON) $(srcdir)/bench/formats.py
bench: bench-iterations
	$(MAKE) $(AM_MAKEFLAGS) bench-operations

# Included by Makefile.am.

precond_sources = \
    src/precond/chebyshev.c src/precond/ic.c src/precond/jacobi.c src/precond/profile.c src/precond/profile.h \
    src/precond/registry.c src/precond/registry.h src/precond/triangle.c src/precond/triangle.h \
    src/precond/cholesky.c src/precond/cholesky.h src/precond/cholesky/cost.c src/precond/cholesky/cost.h \
    src/precond/cholesky/elimination_order.c src/precond/cholesky/elimination_order.h \
    src/precond/cholesky/factorisation.c src/precond/cholesky/factorisation.h \
    src/precond/cholesky/fill_estimate.c src/precond/cholesky/fill_estimate.h src/precond/cholesky/loader.c \
    src/precond/cholesky/loader.h src/precond/cholesky/module.h src/precond/cholesky/node_graph.c \
    src/precond/cholesky/node_graph.h src/precond/cholesky/singularity.c src/precond/cholesky/singularity.h \
    src/precond/cholesky/upper_triangle.c src/precond/cholesky/upper_triangle.h \
    src/kernel/supernodal.h codelets/supernodal_solve.c codelets/supernodal_solve.h
cpu_kernels += cpu/supernodal_solve.c

# The only file that links CHOLMOD. In the build tree it lies beside the library, in .libs.
moduledir = $(pkglibdir)
if WITH_CHOLMOD
module_LTLIBRARIES = cholmod.la
endif
cholmod_la_SOURCES = \
    src/precond/cholesky/cholmod/module.c src/precond/cholesky/cholmod/threads.c src/precond/cholesky/cholmod/threads.h
cholmod_la_CPPFLAGS = -include config.h $(include_paths) $(CHOLMOD_CFLAGS)
cholmod_la_LIBADD = $(CHOLMOD_LIBS)
cholmod_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version
EXTRA_starcg_DEPENDENCIES = $(module_LTLIBRARIES)

test_programs += \
    tests/precond/cholesky.test tests/precond/precond.test
test_scripts += \
    tests/precond/direct.py tests/precond/preconditioners.py

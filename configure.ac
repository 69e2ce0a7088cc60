AC_PREREQ([2.69])
AC_INIT([starcg], [0.1.0])
AC_CONFIG_SRCDIR([include/starcg.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CONFIG_HEADERS([config.h])

: ${CFLAGS="-O3 -g"} ${CXXFLAGS="-O3 -g"}
AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_AWK
AC_CHECK_PROGS([PYTHON], [python3], [python3])
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install pkg-config, then run autoreconf again])])
PKG_PROG_PKG_CONFIG

LIBS="-lm $LIBS"
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_HEADER([zlib.h], [], [AC_MSG_ERROR([zlib.h is missing (Debian: zlib1g-dev)])])
AC_SEARCH_LIBS([gzdopen], [z], [], [AC_MSG_ERROR([zlib is missing (Debian: zlib1g-dev)])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0], [], [AC_MSG_ERROR([hwloc 2 is missing (Debian: libhwloc-dev)])])

STARCG_FILES
STARCG_METIS
STARCG_CHOLMOD
STARCG_STARPU
STARCG_MPI
STARCG_CUDA
STARCG_SIMD
STARCG_PETSC

AC_CONFIG_FILES([Makefile starcg.pc starcg-starpu.pc])
AC_OUTPUT

cat <<END

starcg $PACKAGE_VERSION is configured:
  prefix   $prefix
  StarPU   $starpu_version, for up to $starpu_max_cpus cores
  CUDA     $cuda_summary
  MPI      $mpi_summary
  SIMD     $simd_summary
  files    $files_summary
  METIS    $with_metis (only for --reorder metis)
  CHOLMOD  $cholmod_summary
  PETSc    $petsc_summary

END
AS_IF([test "$starpu_has_cuda" = no && test "$with_cuda" != no],
      [AC_MSG_WARN([this StarPU has no CUDA, so starcg cannot use a GPU; ./setup.sh builds one that can])])
cores=`getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1`
AS_IF([test "$starpu_max_cpus" -lt "$cores"],
      [AC_MSG_WARN([this StarPU can use only $starpu_max_cpus of the $cores cores here; ./setup.sh builds one that uses all])])

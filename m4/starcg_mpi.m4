# STARCG_MPI: MPI and StarPU-MPI, which are optional. Sets MPI_CFLAGS, MPI_LIBS, MPIEXEC and mpi_summary.
AC_DEFUN([STARCG_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out runs on several ranks])], [], [with_mpi=auto])
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, which is asked for MPI's flags])
AC_ARG_VAR([MPIEXEC], [MPI's launcher, for the tests])
starcg_mpi=no
mpi_summary="no (--without-mpi)"
AS_IF([test "$with_mpi" != no], [
    AC_PATH_PROG([MPICC], [mpicc])
    dnl The launcher must be the same MPI's: the one beside the wrapper, with its suffix, as in mpicc.mpich.
    mpi_suffix=`basename "$MPICC" | sed -n 's/^mpicc//p'`
    AC_PATH_PROGS([MPIEXEC], [mpiexec$mpi_suffix mpirun$mpi_suffix mpiexec mpirun], [],
                  [`dirname "$MPICC"`$PATH_SEPARATOR$PATH])
    AS_IF([test -z "$MPICC"], [mpi_summary="no (found no mpicc; Debian: libopenmpi-dev)"],
          dnl 1.3 waits for all of MPI_COMM_WORLD when it stops, which would hang after one rank's failure.
          [test "$series" = 1.3], [mpi_summary="no (it needs StarPU 1.4)"],
          [! $PKG_CONFIG --exists starpumpi-$series], [mpi_summary="no (this StarPU was built without MPI)"], [
        # Open MPI, MPICH and their offspring all print the command that they would run.
        for word in `$MPICC -show 2>/dev/null`; do
            AS_CASE([$word], [-I*], [MPI_CFLAGS="$MPI_CFLAGS -isystem ${word@%:@-I}"],
                    [-L*], [MPI_LIBS="$MPI_LIBS $word"
                            STARCG_RPATH([${word@%:@-L}])],
                    [-l*], [MPI_LIBS="$MPI_LIBS $word"])
        done
        MPI_LIBS="`$PKG_CONFIG --libs starpumpi-$series` $MPI_LIBS"
        saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
        CPPFLAGS="$CPPFLAGS $STARPU_CFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
        AC_MSG_CHECKING([whether StarPU-MPI links])
        AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <starpu_mpi.h>], [return starpu_mpi_shutdown_comm(MPI_COMM_WORLD);])],
                       [starcg_mpi=yes mpi_summary="yes ($MPICC)"], [mpi_summary="no (StarPU-MPI does not link; see config.log)"])
        AC_MSG_RESULT([$starcg_mpi])
        CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
    ])
])
AS_IF([test "$starcg_mpi" = no], [
    AS_IF([test "$with_mpi" = yes], [AC_MSG_ERROR([--with-mpi: $mpi_summary])])
    MPI_CFLAGS= MPI_LIBS= MPIEXEC=
])
AC_DEFINE_UNQUOTED([WITH_MPI], [`test "$starcg_mpi" = yes && echo 1 || echo 0`], [Whether MPI is compiled in.])
AM_CONDITIONAL([WITH_MPI], [test "$starcg_mpi" = yes])
AC_SUBST([MPI_CFLAGS])
AC_SUBST([MPI_LIBS])
])

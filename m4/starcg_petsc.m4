# STARCG_PETSC: PETSc, for the plug-in and as a peer of `make bench`. Sets PETSC_CFLAGS, PETSC_LIBS and petsc_summary.
AC_DEFUN([STARCG_PETSC], [
AC_ARG_WITH([petsc], [AS_HELP_STRING([--without-petsc], [leave out the plug-in for PETSc])], [], [with_petsc=auto])
have_petsc=no petsc_plugin=no petsc_summary="no (--without-petsc)"
AS_IF([test "$with_petsc" != no], [
    PKG_CHECK_MODULES([PETSC], [PETSc mpi], [have_petsc=yes], [petsc_summary="no (pkg-config finds no PETSc and mpi)"])
])
AS_IF([test "$have_petsc" = yes], [
    PETSC_CFLAGS=`echo " $PETSC_CFLAGS" | sed 's/ -I/ -isystem /g'`
    # A plug-in needs PETSc's private headers, which change between releases. That must not break the build.
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $PETSC_CFLAGS -I$srcdir/include -I$srcdir/bindings/petsc"
    CPPFLAGS="$CPPFLAGS -Werror=implicit-function-declaration -Werror=incompatible-pointer-types"
    AC_MSG_CHECKING([whether the plug-in compiles with this PETSc])
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([m4_foreach_w([part], [bridge geometry ksp pc plugin rows settings], [
@%:@include "part.c"])])],
                      [petsc_plugin=yes petsc_summary=yes],
                      [petsc_summary="no (the plug-in does not compile with this PETSc; see config.log)"])
    AC_MSG_RESULT([$petsc_plugin])
    CPPFLAGS=$saved_CPPFLAGS
])
AS_IF([test "$with_petsc" = yes && test "$petsc_plugin" = no], [AC_MSG_ERROR([--with-petsc: $petsc_summary])])
AM_CONDITIONAL([HAVE_PETSC], [test "$have_petsc" = yes])
AM_CONDITIONAL([PETSC_PLUGIN], [test "$petsc_plugin" = yes])
])

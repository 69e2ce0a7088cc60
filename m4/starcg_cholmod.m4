# STARCG_CHOLMOD: CHOLMOD with its supernodal part, which is optional. Only the module of --precond cholesky links it.
AC_DEFUN([STARCG_CHOLMOD], [
AC_ARG_WITH([cholmod], [AS_HELP_STRING([--without-cholmod], [leave out the module of --precond cholesky])],
            [], [with_cholmod=auto])
starcg_cholmod=no
AS_IF([test "$with_cholmod" != no], [
    # SuiteSparse has had a .pc file since version 7.
    PKG_CHECK_MODULES([CHOLMOD], [CHOLMOD], [],
        [: ${CHOLMOD_LIBS:=-lcholmod}
         test -n "$CHOLMOD_CFLAGS" || test ! -f /usr/include/suitesparse/cholmod.h ||
             CHOLMOD_CFLAGS=-I/usr/include/suitesparse])
    starcg_flags=$CPPFLAGS starcg_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $CHOLMOD_CFLAGS" LIBS="$CHOLMOD_LIBS $LIBS"
    AC_MSG_CHECKING([for CHOLMOD's supernodal factorisation])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cholmod.h>]], [[return cholmod_l_super_numeric(0, 0, 0, 0, 0);]])],
                   [starcg_cholmod=yes])
    AC_MSG_RESULT([$starcg_cholmod])
    CPPFLAGS=$starcg_flags LIBS=$starcg_libs])
AS_IF([test "$starcg_cholmod" = yes], [cholmod_summary="yes, in a module that is loaded at run time"],
      [test "$with_cholmod" = yes], [AC_MSG_ERROR([CHOLMOD is missing (Debian: libsuitesparse-dev)])],
      [cholmod_summary="no, so no --precond cholesky" CHOLMOD_CFLAGS= CHOLMOD_LIBS=])
AM_CONDITIONAL([WITH_CHOLMOD], [test "$starcg_cholmod" = yes])
])

# STARCG_METIS: METIS 5, which is optional.
AC_DEFUN([STARCG_METIS], [
AC_ARG_WITH([metis], [AS_HELP_STRING([--without-metis], [leave out --reorder metis])], [], [with_metis=auto])
starcg_metis=no
AS_IF([test "$with_metis" != no],
      [AC_CHECK_HEADER([metis.h], [AC_CHECK_LIB([metis], [METIS_SetDefaultOptions], [starcg_metis=yes])])])
AS_IF([test "$starcg_metis" = yes],
      [AC_DEFINE([HAVE_METIS], [1], [Whether METIS is there.])
       METIS_LIBS=-lmetis],
      [test "$with_metis" = yes], [AC_MSG_ERROR([METIS is missing (Debian: libmetis-dev)])])
with_metis=$starcg_metis
AC_SUBST([METIS_LIBS])
])

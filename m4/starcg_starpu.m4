# STARCG_RPATH(DIR): lets programs find the libraries in DIR, unless the loader looks there anyway.
AC_DEFUN([STARCG_RPATH], [
AS_CASE([$1], [""|/lib|/lib64|/usr/lib|/usr/lib64|/usr/lib/*-linux-*], [], [RPATH_LDFLAGS="$RPATH_LDFLAGS -Wl,-rpath,$1"])
AC_SUBST([RPATH_LDFLAGS])
])

# Finds StarPU 1.4 or 1.3. Sets STARPU_CFLAGS, STARPU_LIBS, starpu_version, starpu_max_cpus and starpu_has_cuda.
AC_DEFUN([STARCG_STARPU], [
AC_ARG_WITH([starpu], [AS_HELP_STRING([--with-starpu=SERIES], [use StarPU 1.3 or 1.4 (default: the newer one found)])])
AS_CASE([$with_starpu], [1.3|1.4], [starpu_series=$with_starpu], [""|yes], [starpu_series="1.4 1.3"],
        [AC_MSG_ERROR([--with-starpu takes 1.3 or 1.4; point PKG_CONFIG_PATH at a StarPU that is not found])])
for series in $starpu_series; do
    STARPU_MODULE=starpu-$series
    $PKG_CONFIG --exists $STARPU_MODULE && break
done
PKG_CHECK_MODULES([STARPU], [$STARPU_MODULE], [],
                  [AC_MSG_ERROR([pkg-config finds no StarPU ($starpu_series); set PKG_CONFIG_PATH, or run ./setup.sh])])
AC_SUBST([STARPU_MODULE])
starpu_version=`$PKG_CONFIG --modversion $STARPU_MODULE`
starpu_libdir=`$PKG_CONFIG --variable=libdir $STARPU_MODULE`
STARCG_RPATH([$starpu_libdir])

# starpu.h pulls in cusparse.h, which is full of warnings.
STARPU_CFLAGS="`echo " $STARPU_CFLAGS" | sed 's/ -I/ -isystem /g'` -DDISABLE_CUSPARSE_DEPRECATED"

saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $STARPU_CFLAGS"
AC_COMPUTE_INT([starpu_max_cpus], [STARPU_MAXCPUS], [#include <starpu_config.h>],
               [AC_MSG_ERROR([cannot compile against StarPU; see config.log])])
AC_CHECK_DECL([STARPU_USE_CUDA], [starpu_has_cuda=yes], [starpu_has_cuda=no], [#include <starpu_config.h>])
CPPFLAGS=$saved_CPPFLAGS
])

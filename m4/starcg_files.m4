# STARCG_FILES: libarchive and matio, which are optional, and the C++ library's number conversions.
AC_DEFUN([STARCG_FILES], [
AC_ARG_WITH([libarchive], [AS_HELP_STRING([--without-libarchive], [leave out .npz, tar, zip, bzip2, xz and zstd])],
            [], [with_libarchive=auto])
AS_IF([test "$with_libarchive" != no],
      [PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.3.3], [with_libarchive=yes],
           [AS_IF([test "$with_libarchive" = yes], [AC_MSG_ERROR([libarchive is missing (Debian: libarchive-dev)])],
                  [with_libarchive=no])])])
AM_CONDITIONAL([WITH_LIBARCHIVE], [test "$with_libarchive" = yes])
AC_SUBST([with_libarchive])

# matio is loaded at run time, so this finds the file that has its soname.
AC_ARG_WITH([matio], [AS_HELP_STRING([--without-matio], [leave out the reading of .mat files])], [], [with_matio=auto])
MATIO_LIBRARY=
AS_IF([test "$with_matio" != no],
      [PKG_CHECK_MODULES([MATIO], [matio >= 1.5.17],
           [starcg_folder=`$PKG_CONFIG --variable=libdir matio`
            starcg_soname=`$OBJDUMP -p "$starcg_folder/libmatio.so" 2>/dev/null | sed -n 's/^ *SONAME *//p'`
            test -z "$starcg_soname" || MATIO_LIBRARY=$starcg_folder/$starcg_soname], [:])])
AS_IF([test -n "$MATIO_LIBRARY"], [with_matio=yes],
      [test "$with_matio" = yes], [AC_MSG_ERROR([matio's shared library is missing (Debian: libmatio-dev)])],
      [with_matio=no])
AM_CONDITIONAL([WITH_MATIO], [test "$with_matio" = yes])
AC_SUBST([MATIO_LIBRARY])

files_summary=
test "$with_libarchive" = yes || files_summary="no .npz, tar, zip, bzip2, xz or zstd, which need libarchive"
test "$with_matio" = yes || files_summary="${files_summary:+$files_summary; }no .mat, which needs matio"
: ${files_summary:="all formats"}

AC_LANG_PUSH([C++])
starcg_flags=$CXXFLAGS
CXXFLAGS="$CXXFLAGS -std=c++17"
AC_MSG_CHECKING([for std::from_chars on doubles])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <charconv>]], [[double d; std::from_chars("", "", d);]])],
               [AC_MSG_RESULT([yes])
                CHARCONV_CXXFLAGS=-std=c++17 CHARCONV_LIBS=-lstdc++],
               [AC_MSG_RESULT([no])
                files_summary="$files_summary; text is slow to read without GCC 12's C++ library"])
CXXFLAGS=$starcg_flags
AC_LANG_POP([C++])
AC_SUBST([CHARCONV_CXXFLAGS])
AC_SUBST([CHARCONV_LIBS])
])

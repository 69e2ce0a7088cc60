# STARCG_TRY_FLAGS(FLAGS, IF-ACCEPTED, IF-NOT)
AC_DEFUN([STARCG_TRY_FLAGS], [
AC_MSG_CHECKING([whether $CC accepts $1])
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror $1"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([int answer(void); int answer(void) { return 0; }])], [accepted=yes], [accepted=no])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([$accepted])
AS_IF([test "$accepted" = yes], [$2], [$3])
])

# The flags of the CPU kernels. Each instruction set is compiled apart, and one is picked at run time.
AC_DEFUN([STARCG_SIMD], [
STARCG_TRY_FLAGS([-std=c11 -ffp-contract=off -fopenmp-simd], [],
                 [AC_MSG_ERROR([starcg needs a C11 compiler that takes GCC's flags, such as GCC or Clang])])
STARCG_TRY_FLAGS([-mavx2 -mavx512f -mfma], [have_x86_kernels=yes], [have_x86_kernels=no])
AS_IF([test "$have_x86_kernels" = yes], [
    AC_DEFINE([HAVE_X86_KERNELS], [1], [Defined if the AVX2 and AVX-512 kernels are compiled in.])
    dnl Without AVX2, a fused multiply-add is a library call, and Clang warns of each loop that it keeps scalar.
    STARCG_TRY_FLAGS([-Wpass-failed], [PORTABLE_CFLAGS=-Wno-pass-failed])
    AVX2_CFLAGS="-mavx2 -mfma"
    AVX512_CFLAGS="-mavx512f -mfma"
    STARCG_TRY_FLAGS([-mprefer-vector-width=512], [AVX512_CFLAGS="$AVX512_CFLAGS -mprefer-vector-width=512"])
    simd_summary="portable, AVX2 and AVX-512, chosen at run time"
], [AS_CASE([$host_cpu], [aarch64*], [simd_summary="portable, with NEON"], [simd_summary=portable])])
AM_CONDITIONAL([X86_KERNELS], [test "$have_x86_kernels" = yes])
AC_SUBST([PORTABLE_CFLAGS])
AC_SUBST([AVX2_CFLAGS])
AC_SUBST([AVX512_CFLAGS])
])

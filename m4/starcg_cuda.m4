# Turns CUDA on when nvcc and a StarPU with CUDA are there. Needs STARCG_STARPU first.
AC_DEFUN([STARCG_CUDA], [
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require CUDA, from the toolkit in DIR (default: if found)])],
            [], [with_cuda=auto])
AC_ARG_WITH([cuda-arch],
            [AS_HELP_STRING([--with-cuda-arch=LIST],
                            [compute capabilities to compile for, such as 80,90; newer GPUs compile the last at
                             start-up, and 75-virtual gives PTX alone (default: each generation from 75 on that nvcc knows)])])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
: ${NVCCFLAGS="-O3"}

have_cuda=no
AS_CASE([$with_cuda], [no], [], [yes|auto], [cuda_path="${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin"],
        [cuda_path=$with_cuda/bin])
AS_IF([test "$with_cuda" != no], [AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])])
AS_IF([test "$with_cuda" = no], [cuda_summary="no, as asked"],
      [test -z "$NVCC"], [cuda_summary="no: nvcc was not found"],
      [test "$starpu_has_cuda" = no], [cuda_summary="no: this StarPU was built without it"],
      [STARCG_CUDA_TOOLKIT])
AS_CASE([$have_cuda,$with_cuda], [yes,*|no,no|no,auto], [], [AC_MSG_ERROR([CUDA was required, but $cuda_summary])])

AS_IF([test "$have_cuda" = yes], [cuda_flag=1], [cuda_flag=0 CUDA_LIBS=])
AC_DEFINE_UNQUOTED([WITH_CUDA], [$cuda_flag], [1 if the CUDA kernels are compiled in, else 0.])
AM_CONDITIONAL([WITH_CUDA], [test "$have_cuda" = yes])
AC_SUBST([CUDA_ARCH_FLAGS])
AC_SUBST([CUDA_LIBS])
AC_SUBST([have_cuda])
])

AC_DEFUN([STARCG_CUDA_TOOLKIT], [
cuda_archs=`echo "$with_cuda_arch" | sed 's/sm_//g; s/[[,;]]/ /g'`
AS_IF([test -z "$cuda_archs"], [
    # A GPU runs the code of its generation's first capability.
    cuda_archs=`"$NVCC" --list-gpu-arch 2>/dev/null | sed -n 's/^compute_\(75\)$/\1/p; s/^compute_\(@<:@89@:>@0\)$/\1/p; s/^compute_\(1@<:@0-9@:>@0\)$/\1/p' | sort -n`
])
cuda_archs=`echo $cuda_archs`
for arch in $cuda_archs; do
    number=${arch%-virtual}
    cuda_ptx="-gencode=arch=compute_$number,code=compute_$number"
    AS_IF([test "$arch" = "$number"], [CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$number,code=sm_$number"],
          [CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS $cuda_ptx" cuda_ptx=])
done
CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS $cuda_ptx"

cuda_libdir=
cuda_nvcc=`readlink -f "$NVCC" 2>/dev/null || echo "$NVCC"`
cuda_root=`AS_DIRNAME(["$cuda_nvcc"])`
cuda_root=`AS_DIRNAME(["$cuda_root"])`
for dir in "$cuda_root/lib" "$cuda_root/lib64"; do
    test -f "$dir/libcudart.so" && cuda_libdir=$dir
done
CUDA_LIBS="${cuda_libdir:+-L$cuda_libdir} -lcudart -lstdc++"

AC_MSG_CHECKING([whether $NVCC compiles and links for $cuda_archs])
# The kernels need __grid_constant__: CUDA 11.7, and compute capability 70.
echo '__global__ void k(const __grid_constant__ int i) {} int main() { k<<<1, 1>>>(0); }' >conftest.cu
AS_IF(["$NVCC" -std=c++17 $NVCCFLAGS $CUDA_ARCH_FLAGS -Xcompiler -fPIC -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1 &&
       $CC $CFLAGS $LDFLAGS conftest.o $CUDA_LIBS -o conftest >&AS_MESSAGE_LOG_FD 2>&1],
      [have_cuda=yes cuda_summary="yes, for compute capabilities $cuda_archs"
       STARCG_RPATH([$cuda_libdir])],
      [cuda_summary="no: $NVCC does not work for compute capabilities $cuda_archs; CUDA 11.7 and capability 70 are the least; see config.log"])
AC_MSG_RESULT([$have_cuda])
rm -f conftest.cu conftest.o conftest
])

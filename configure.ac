AC_PREREQ([2.69])
AC_INIT([libgpushim], [0.4.0])

dnl The number in each soname. Releases promise compatible source, not binaries, so it rises with
dnl each major or minor version.
AC_SUBST([SOVERSION], [1])

AC_CONFIG_SRCDIR([include/gpushim.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl These would be misread by make, the shell, a run path, -Wl or CMake. A folder may still refer to
dnl another, as in ${prefix}/lib.
for name in prefix exec_prefix bindir libdir libexecdir includedir datarootdir datadir mandir docdir; do
    eval "folder=\$$name"
    unusable=`AS_ECHO_N(["$folder"]) | sed 's/\${[[A-Za-z_]]*}//g' |
        LC_ALL=C tr -cd '\001-\037\042\043\044\047,:;\134\140|' | wc -c`
    AS_IF([test "$unusable" -gt 0], [AC_MSG_ERROR([cannot install with $name '$folder': it may have
spaces, but no control character, quote, backquote, backslash or any of @S|@ @%:@ , : ; |])])
done

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*linux*|aarch64-*linux*], [],
    [AC_MSG_ERROR([libgpushim runs on x86-64 and AArch64 Linux, not on $host])])

WARN_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla"
WARN_CFLAGS="$WARN_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "x$enable_werror" = xyes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

dnl Valgrind 3.19 gives up on any program that loads a library with clang's DWARF 5.
AC_MSG_CHECKING([whether $CC takes -fdebug-default-version=4])
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -fdebug-default-version=4"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM], [DWARF_CFLAGS=-fdebug-default-version=4 takes=yes], [takes=no])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([$takes])
AC_SUBST([DWARF_CFLAGS])

dnl LLVM 19 and its clang, for warp code.
AC_ARG_WITH([llvm], [AS_HELP_STRING([--without-llvm], [leave out the warp engine's compiler])],
    [], [with_llvm=check])
AC_ARG_VAR([LLVM_CONFIG], [llvm-config of LLVM 19])
have_llvm=no
AS_IF([test "x$with_llvm" != xno && test "x$cross_compiling" != xyes], [
    AC_PATH_PROGS([LLVM_CONFIG], [llvm-config-19 llvm-config])
    AC_MSG_CHECKING([for LLVM 19 with its headers and clang])
    AS_CASE([`"$LLVM_CONFIG" --version 2>/dev/null`], [19.*], [
        CLANG=`"$LLVM_CONFIG" --bindir`/clang
        llvm_include=`"$LLVM_CONFIG" --includedir`
        llvm_lib=`"$LLVM_CONFIG" --libdir`
        AS_IF([test -x "$CLANG" && test -f "$llvm_include/llvm-c/Core.h"], [have_llvm=yes])])
    AC_MSG_RESULT([$have_llvm])])
AS_IF([test $have_llvm = yes], [
    LLVM_CPPFLAGS="-isystem $llvm_include"
    LLVM_RPATH="-Wl,-rpath,$llvm_lib"
    LLVM_LIBS="-L$llvm_lib \$(LLVM_RPATH) `"$LLVM_CONFIG" --libs --system-libs`"
    llvm_summary="yes, $CLANG"
], [
    AS_IF([test "x$with_llvm" = xyes],
        [AC_MSG_ERROR([--with-llvm needs LLVM 19 and its clang (Debian: clang-19 llvm-19-dev)])])
    CLANG=
    llvm_summary="no: gpushim-cc builds no warp code, so the emulator has only its
            slower thread engine (Debian: clang-19 llvm-19-dev)"
])
AC_SUBST([CLANG])
AC_SUBST([LLVM_CPPFLAGS])
AC_SUBST([LLVM_LIBS])
AC_SUBST([LLVM_RPATH])
AM_CONDITIONAL([HAVE_LLVM], [test $have_llvm = yes])

dnl .cu files are C++, so clang also needs that language's library.
have_cu=no
AS_IF([test $have_llvm = yes], [
    AC_MSG_CHECKING([for the C++ library])
    AS_IF([echo '@%:@include <cmath>' | "$CLANG" -x c++ -fsyntax-only - 2>&AS_MESSAGE_LOG_FD &&
           test -e "`$CC -print-file-name=libstdc++.so`"], [have_cu=yes])
    AC_MSG_RESULT([$have_cu])])
AS_IF([test $have_cu = yes], [cu_summary=yes],
    [cu_summary="no: they need LLVM 19, and the C++ library (Debian: g++)"])
AM_CONDITIONAL([HAVE_CU], [test $have_cu = yes])

dnl nvcc, for GPU code. The library itself needs nothing of CUDA's.
AC_ARG_WITH([nvcc], [AS_HELP_STRING([--without-nvcc], [have gpushim-cc build no GPU code])],
    [], [with_nvcc=check])
AC_ARG_VAR([NVCC], [NVIDIA's CUDA compiler])
AS_IF([test "x$with_nvcc" = xno], [NVCC=], [
    dnl An installed libgpushim has a link of that name, which is no use here.
    nvcc_path=`AS_ECHO(["$PATH:/usr/local/cuda/bin"]) | tr : '\n' | while IFS= read -r folder; do
        readlink "$folder/nvcc" | grep -q 'gpushim-cc$' || AS_ECHO_N(["$folder:"]); done`
    AC_PATH_PROG([NVCC], [nvcc], [], [${nvcc_path%:}])
])
AS_IF([test "x$with_nvcc" = xno], [look_for_nvcc=0], [look_for_nvcc=1])
AC_DEFINE_UNQUOTED([LOOK_FOR_NVCC], [$look_for_nvcc],
    [Whether gpushim-cc may use an nvcc that configure did not find.])
AS_IF([test -n "$NVCC"], [nvcc_summary="yes, $NVCC"],
    [test "x$with_nvcc" = xyes], [AC_MSG_ERROR([--with-nvcc was given, but there is none])],
    [test "x$with_nvcc" = xno], [nvcc_summary="no: gpushim-cc builds no GPU code"],
    [nvcc_summary="no: until the CUDA toolkit is installed, gpushim-cc builds no GPU code,
            so the programs that it builds run only on the emulator"])
AM_CONDITIONAL([HAVE_NVCC], [test -n "$NVCC"])

dnl CUB, Thrust and libcu++. Without this, gpushim-cc looks for a toolkit's each time that it runs.
AC_ARG_WITH([cccl], [AS_HELP_STRING([--with-cccl=DIR],
    [the folder of CUB, Thrust and libcu++ (default: a CUDA toolkit's)])], [], [with_cccl=no])
CCCL=
AS_CASE([$with_cccl], [yes|no], [], [
    for place in . cccl include include/cccl; do
        AS_IF([test -f "$with_cccl/$place/cub/cub.cuh"], [CCCL=`cd "$with_cccl/$place" && pwd`])
    done
    AS_IF([test -z "$CCCL"], [AC_MSG_ERROR([--with-cccl: there is no cub/cub.cuh in '$with_cccl'])])])
AC_SUBST([CCCL])

dnl OpenBLAS, for cuBLAS's routines.
AC_ARG_WITH([cblas], [AS_HELP_STRING([--without-cblas], [leave out cuBLAS's routines])],
    [], [with_cblas=check])
have_cblas=no
AS_IF([test "x$with_cblas" != xno], [PKG_CHECK_MODULES([CBLAS], [openblas], [have_cblas=yes], [:])])
AS_IF([test $have_cblas = yes], [cblas_summary=yes],
    [test "x$with_cblas" = xyes], [AC_MSG_ERROR([--with-cblas needs OpenBLAS (Debian: libopenblas-dev)])],
    [cblas_summary="no: a program that calls a routine of cuBLAS, such as cublasSgemm,
            does not build (Debian: libopenblas-dev)"])
AM_CONDITIONAL([HAVE_CBLAS], [test $have_cblas = yes])

dnl Jansson, with which gpushim-profile reads JSON. The libraries do not use it.
AC_ARG_WITH([jansson], [AS_HELP_STRING([--without-jansson], [leave out gpushim-profile])],
    [], [with_jansson=check])
have_jansson=no
AS_IF([test "x$with_jansson" != xno],
    [PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10], [have_jansson=yes], [:])])
AS_IF([test $have_jansson = yes], [jansson_summary=yes],
    [test "x$with_jansson" = xyes], [AC_MSG_ERROR([--with-jansson needs Jansson (Debian: libjansson-dev)])],
    [jansson_summary="no: there is no gpushim-profile to show profiles (Debian: libjansson-dev)"])
AM_CONDITIONAL([HAVE_JANSSON], [test $have_jansson = yes])

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes check_summary=yes],
    [have_check=no check_summary="no: 'make check' cannot run (Debian: check)"])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])

dnl The benchmark's peers.
AC_OPENMP
AM_CONDITIONAL([HAVE_OPENMP], [test -n "$OPENMP_CFLAGS"])
PKG_CHECK_MODULES([OPENCL], [OpenCL], [have_opencl=yes opencl_summary=yes], [have_opencl=no
    opencl_summary="no: the benchmark has no OpenCL peer (Debian: ocl-icd-opencl-dev)"])
AM_CONDITIONAL([HAVE_OPENCL], [test $have_opencl = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_ECHO(["
$PACKAGE_STRING
  prefix:   $prefix
  compiler: $CC
  LLVM 19:  $llvm_summary
  .cu:      $cu_summary
  nvcc:     $nvcc_summary
  CCCL:     ${CCCL:-that of a CUDA toolkit, if there is one}
  OpenBLAS: $cblas_summary
  Jansson:  $jansson_summary
  Check:    $check_summary
  OpenCL:   $opencl_summary
"])

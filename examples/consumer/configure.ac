dnl With libgpushim's source in the folder libgpushim: autoreconf -i && ./configure && make
AC_INIT([sum], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC

dnl Its configure gets our options, such as --without-llvm. It is linked in, and so not installed.
ac_configure_args="$ac_configure_args --disable-shared"
AC_CONFIG_SUBDIRS([libgpushim])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

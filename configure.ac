AC_PREREQ([2.69])
AC_INIT([tqd], [0.2.0])
AC_CONFIG_SRCDIR([configure.ac])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

: "${CFLAGS=-g -O3}"
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT

# Deadlines reach past 2038. AC_SYS_YEAR2038 does this, but only from Autoconf 2.72 on.
AC_MSG_CHECKING([whether time_t has 64 bits by default])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <time.h>], [_Static_assert(sizeof(time_t) == 8, "");])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_DEFINE([_TIME_BITS], [64], [The width of time_t, where it can be chosen.])])

PKG_CHECK_MODULES([JSON_C], [json-c >= 0.15])
PKG_CHECK_MODULES([SYSTEMD], [libsystemd >= 246])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.34])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([cluster],
  [AS_HELP_STRING([--disable-cluster], [leave out tqd-cluster, even if libpq and OpenSSL are there])])
AS_IF([test "$enable_cluster" != no], [
  have_cluster=yes
  PKG_CHECK_MODULES([LIBPQ], [libpq >= 13], [], [have_cluster=no])
  PKG_CHECK_MODULES([OPENSSL], [openssl >= 1.1.1], [], [have_cluster=no])
  AS_IF([test "$enable_cluster,$have_cluster" = yes,no],
    [AC_MSG_ERROR([tqd-cluster needs libpq 13 and OpenSSL 1.1.1, or later ones])])])
AM_CONDITIONAL([CLUSTER], [test "$have_cluster" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

# A request passes through a dozen small files, so the daemon gains a tenth from being one unit.
AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [link tqd without whole-program optimisation])])
AS_IF([test "$enable_lto" != no], [
  plain_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS -Werror -flto=auto -fno-plt"
  AC_MSG_CHECKING([whether $CC can optimise at link time])
  AC_LINK_IFELSE([AC_LANG_PROGRAM()], [enable_lto=yes LTO='-flto=auto -fno-plt'], [enable_lto=no])
  AC_MSG_RESULT([$enable_lto])
  CFLAGS=$plain_CFLAGS])
AC_SUBST([LTO])

# systemd searches these defaults for the prefixes /usr and /usr/local.
AC_ARG_WITH([systemdsystemunitdir],
  [AS_HELP_STRING([--with-systemdsystemunitdir=DIR], [system units @<:@PREFIX/lib/systemd/system@:>@])],
  [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])
AC_ARG_WITH([systemduserunitdir],
  [AS_HELP_STRING([--with-systemduserunitdir=DIR], [user units @<:@PREFIX/lib/systemd/user@:>@])],
  [], [with_systemduserunitdir='${prefix}/lib/systemd/user'])
AC_SUBST([systemduserunitdir], [$with_systemduserunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

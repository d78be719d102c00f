AC_PREREQ([2.69])
AC_INIT([shmrun], [0.3.0])
AC_CONFIG_SRCDIR([src/core/plan.c])
AC_CONFIG_AUX_DIR([.build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([YAJL], [yajl >= 2])
PKG_CHECK_MODULES([MOUNT], [mount >= 2.30])
PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_ENABLE([nri],
	[AS_HELP_STRING([--enable-nri], [build shmrun-nri, which needs protobuf-c (default: if found)])])
AS_IF([test "$enable_nri" != no], [
	AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
	PKG_CHECK_MODULES([PROTOBUF], [libprotobuf-c >= 1.3], [], [PROTOC_C=])
	AS_IF([test -n "$PROTOC_C"], [enable_nri=yes],
		[test "$enable_nri" = yes], [AC_MSG_ERROR([shmrun-nri needs libprotobuf-c and protoc-c])],
		[AC_MSG_NOTICE([protobuf-c is missing, so shmrun-nri will not be built])])])
AM_CONDITIONAL([NRI], [test "$enable_nri" = yes])

AC_ARG_ENABLE([report],
	[AS_HELP_STRING([--enable-report],
		[build shmrun-report, which needs libcurl and libmicrohttpd (default: if found)])])
AS_IF([test "$enable_report" != no], [
	PKG_CHECK_MODULES([HTTP], [libcurl >= 7.66 libmicrohttpd >= 0.9.71], [enable_report=yes], [
		AS_IF([test "$enable_report" = yes], [AC_MSG_ERROR([$HTTP_PKG_ERRORS])])
		AC_MSG_NOTICE([libcurl or libmicrohttpd is missing, so shmrun-report will not be built])])])
AM_CONDITIONAL([REPORT], [test "$enable_report" = yes])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
AC_CHECK_PROG([BATS], [bats], [bats])
AM_CONDITIONAL([HAVE_BATS], [test -n "$BATS"])
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_WARN([scdoc is missing, so the manual will not be built])])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

AC_ARG_ENABLE([hardening],
	[AS_HELP_STRING([--disable-hardening], [leave hardening flags to CFLAGS and LDFLAGS])])
AM_CONDITIONAL([HARDENING], [test "$enable_hardening" != no])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

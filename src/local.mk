# libengine samples the running process, and exports nothing.
noinst_LTLIBRARIES += libengine.la
libengine_la_SOURCES = src/base/private_file.c src/base/private_file.h src/base/sanitizer.h
libengine_la_LIBADD = libsignal.la

include src/signal/local.mk
include src/unwind/local.mk

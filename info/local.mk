# It uses the public API alone. With the library linked in, it starts wherever it is installed,
# which a program for finding out what is wrong with a machine must.
bin_PROGRAMS += info/gpushim-info
info_gpushim_info_SOURCES = info/main.c
info_gpushim_info_LDADD = lib/libcore.la

TESTS += info/test.sh
EXTRA_DIST += info/test.sh

# What `make install` and `make uninstall` need beyond automake's own rules.

# libtool cannot take a path with spaces or the shell's operators in it. The folder that it is told
# of when it links goes only into the .la file, and it copes with a library that has since moved.
libtool_libdir = $(shell echo '$(libdir)' | tr ' &()<>*?[]' _)
$(lib_LTLIBRARIES): private override libdir := $(libtool_libdir)

libtool_installs = install-binPROGRAMS install-libLTLIBRARIES install-pkglibexecPROGRAMS \
    uninstall-libLTLIBRARIES
$(libtool_installs): private LIBTOOL := bash $(srcdir)/tools/libtool-anywhere.sh $(LIBTOOL)

# Folders that are ours alone. Any that holds a file of someone else's stays.
own_folders = '$(DESTDIR)$(kerneldir)' '$(DESTDIR)$(pkgdatadir)' '$(DESTDIR)$(pkglibdir)' \
    '$(DESTDIR)$(pkglibexecdir)' '$(DESTDIR)$(libdir)/cmake/gpushim' '$(DESTDIR)$(docdir)'

uninstall-hook:
	for folder in $(own_folders); do \
	    test ! -d "$$folder" || find "$$folder" -type d -empty -delete || exit; \
	done

EXTRA_DIST += tools/libtool-anywhere.sh tools/toolkit.sh

if HAVE_CU
have_cu = yes
install-exec-hook:
	bash $(srcdir)/tools/toolkit.sh '$(DESTDIR)$(pkglibdir)/cuda' '$(DESTDIR)$(bindir)' \
	    '$(DESTDIR)$(includedir)' '$(DESTDIR)$(libdir)'
endif

.PHONY: uninstall-toolkit
uninstall-local: uninstall-toolkit
uninstall-toolkit:
	rm -rf '$(DESTDIR)$(pkglibdir)/cuda'

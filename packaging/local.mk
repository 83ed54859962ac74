dist_man_MANS = man/cpuprof.1 man/cpuprof.3 man/cpuprof.7

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = packaging/bash/cpuprof

cmakedir = $(libdir)/cmake/cpuprof
cmake_DATA = packaging/cpuprof-config.cmake packaging/cpuprof-config-version.cmake
CLEANFILES += $(cmake_DATA)
CMAKE_FILL = $(MKDIR_P) packaging && \
	way=$$(realpath -m --relative-to='$(libdir)' '$(includedir)') && \
	sed -e "s|@WAY_TO_INCLUDEDIR[@]|$$way|" -e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/$@.in >$@
packaging/cpuprof-config.cmake: packaging/cpuprof-config.cmake.in Makefile
	$(AM_V_GEN)$(CMAKE_FILL)
packaging/cpuprof-config-version.cmake: packaging/cpuprof-config-version.cmake.in Makefile
	$(AM_V_GEN)$(CMAKE_FILL)

# The .pc files find the prefix from their own place, so that it can move. Not in /usr, where
# pkg-config must recognise the system's folders to leave them out.
install-data-hook:
	test '$(prefix)' = /usr || \
	for file in '$(DESTDIR)$(pkgconfigdir)/cpuprof.pc' '$(DESTDIR)$(compatpkgconfigdir)/libprofiler.pc'; do \
	  way=$$(realpath -m --relative-to="$${file%/*}" '$(DESTDIR)$(prefix)/') && \
	  sed -i "s|^prefix=.*|prefix=\$${pcfiledir}/$$way|" "$$file" || exit; \
	done

# A .la file holds absolute paths, and nothing needs it. Without it libtool cannot uninstall.
INSTALLED_STEMS = $(foreach name,$(basename $(notdir $(lib_LTLIBRARIES))),'$(DESTDIR)$(libdir)/$(name)') \
	$(foreach name,$(basename $(notdir $(pkglib_LTLIBRARIES))),'$(DESTDIR)$(pkglibdir)/$(name)')
install-exec-hook:
	for library in $(INSTALLED_STEMS); do rm -f "$$library.la"; done
uninstall-hook:
	for library in $(INSTALLED_STEMS); do rm -f "$$library".so "$$library".so.*; done

EXTRA_DIST += packaging/cpuprof-config.cmake.in packaging/cpuprof-config-version.cmake.in \
	debian/changelog debian/control debian/copyright debian/cpuprof.install \
	debian/libcpuprof-dev.install debian/libcpuprof0.install debian/rules debian/source/format

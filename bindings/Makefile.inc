# Included by Makefile.am.

made_for_bindings = $(package_DATA) $(cmake_DATA)

# ---- Python: pip packs what is installed here; `make` also lays it out in python/, to be used in place ----

packagedir = $(pkglibdir)/python/starcg
dist_package_DATA = \
    bindings/python/starcg/__init__.py bindings/python/starcg/_arrays.py bindings/python/starcg/_callbacks.py \
    bindings/python/starcg/_gpu.py bindings/python/starcg/_guard.py bindings/python/starcg/_library.py \
    bindings/python/starcg/_matrix.py bindings/python/starcg/_options.py bindings/python/starcg/_report.py \
    bindings/python/starcg/_scipy.py bindings/python/starcg/_solver.py bindings/python/starcg/_system.py \
    bindings/python/starcg/py.typed bindings/python/starcg/torch.py
EXTRA_DIST += pyproject.toml bindings/python/wheel/hook.py bindings/python/wheel/starcg_backend.py \
    bindings/python/wheel/starcg_bundle.py
package_DATA = bindings/python/declarations.h
package_LTLIBRARIES = bindings/python/libstarcg_python.la
bindings_python_libstarcg_python_la_SOURCES = bindings/python/glue.c bindings/python/glue.h
bindings_python_libstarcg_python_la_LIBADD = libstarcg.la
bindings_python_libstarcg_python_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version

# cffi takes plain declarations, with no directives or attributes.
bindings/python/declarations.h: include/starcg.h bindings/python/glue.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) '/^#include/d' $^ | $(CC) -E -P -undef -x c - >$@.part && mv $@.part $@

all-local: $(package_DATA) $(package_LTLIBRARIES)
	@$(MKDIR_P) python/starcg
	@ln -sf $(addprefix $(abs_srcdir)/,$(dist_package_DATA)) ../../$(package_DATA) ../../bindings/python/.libs/libstarcg_python.so python/starcg

# ---- PETSc ----

if PETSC_PLUGIN
pkglib_LTLIBRARIES = bindings/petsc/libstarcg_petsc.la
endif
bindings_petsc_libstarcg_petsc_la_SOURCES = \
    bindings/petsc/bridge.c bindings/petsc/bridge.h bindings/petsc/geometry.c bindings/petsc/geometry.h \
    bindings/petsc/ksp.c bindings/petsc/pc.c bindings/petsc/plugin.c bindings/petsc/plugin.h bindings/petsc/rows.c \
    bindings/petsc/rows.h bindings/petsc/settings.c bindings/petsc/settings.h
bindings_petsc_libstarcg_petsc_la_CPPFLAGS = -include config.h -I$(srcdir)/include $(PETSC_CFLAGS)
bindings_petsc_libstarcg_petsc_la_LIBADD = libstarcg.la $(PETSC_LIBS)
bindings_petsc_libstarcg_petsc_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version

# ---- Fortran and CMake ----

fortrandir = $(pkgincludedir)
dist_fortran_DATA = bindings/fortran/starcg.f90
cmakedir = $(libdir)/cmake/starcg
cmake_DATA = bindings/cmake/starcg-config.cmake bindings/cmake/starcg-config-version.cmake
EXTRA_DIST += $(cmake_DATA:=.in)

bindings/cmake/%.cmake: bindings/cmake/%.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|[@]libdir@|$(libdir)|' -e 's|[@]includedir@|$(includedir)|' \
	    -e 's|[@]PACKAGE_VERSION@|$(PACKAGE_VERSION)|' $< >$@

# Automake would let a parallel install relink the modules before the library is in place.
install_modules = install-packageLTLIBRARIES install-pkglibLTLIBRARIES
$(install_modules): install-libLTLIBRARIES

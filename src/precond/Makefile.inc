# Included by Makefile.am.

precond_sources = \
    src/precond/chebyshev.c src/precond/ic.c src/precond/jacobi.c src/precond/profile.c src/precond/profile.h \
    src/precond/registry.c src/precond/registry.h src/precond/triangle.c src/precond/triangle.h
test_programs += \
    tests/precond/precond.test
test_scripts += \
    tests/precond/preconditioners.py

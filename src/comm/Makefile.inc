# Included by Makefile.am.

comm_sources = \
    src/comm/index_map.c src/comm/index_map.h src/comm/ranks.c src/comm/ranks.h src/comm/self.c src/comm/transport.h
test_scripts += \
    tests/comm/hosts.py tests/comm/ranks.py

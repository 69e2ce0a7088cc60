# Builds the plug-ins against an installed starcg; l1.so has its CUDA function if that starcg has CUDA.
NVCC ?= nvcc
CFLAGS ?= -O3
NVCCFLAGS ?= -O3
starcg_cflags := $(shell pkg-config --cflags starcg-starpu)
starcg_libs := $(shell pkg-config --libs starcg-starpu)
objects := l1.o
ifeq ($(shell pkg-config --variable=cuda starcg-starpu),yes)
objects += l1_cuda.o
CPPFLAGS += -DL1_CUDA
endif

all: l1.so squared.so two_jacobi.so

%.so: %.c
	$(CC) -shared -fPIC $(CFLAGS) $(CPPFLAGS) $(starcg_cflags) -o $@ $< $(LDFLAGS) $(starcg_libs)

l1.so: $(objects)
	$(CC) -shared -o $@ $(objects) $(LDFLAGS) $(starcg_libs)

l1.o: l1.c l1.h
	$(CC) -fPIC $(CFLAGS) $(CPPFLAGS) $(starcg_cflags) -c l1.c

l1_cuda.o: l1_cuda.cu l1.h
	$(NVCC) -Xcompiler -fPIC $(NVCCFLAGS) $(filter-out -pthread,$(starcg_cflags)) -c l1_cuda.cu

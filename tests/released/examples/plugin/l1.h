#ifndef L1_H
#define L1_H

#ifdef __cplusplus
extern "C" {
#endif

/* The codelet's CUDA function. */
void l1_on_gpu(void *buffers[], void *argument);

#ifdef __cplusplus
}
#endif

#endif

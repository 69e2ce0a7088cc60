#ifndef STARCG_IO_MATRIX_MARKET_H
#define STARCG_IO_MATRIX_MARKET_H

#include "starcg.h"

starcg_status read_matrix_market(const char *path, starcg_matrix **matrix);

#endif

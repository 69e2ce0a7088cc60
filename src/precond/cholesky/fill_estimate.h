/* The fill of a Cholesky factor, estimated in about three searches of the graph, which is a twentieth of the time of an
 * ordering. It follows one path down a nested dissection by level structures (George and Liu, 1978), and takes each
 * piece on it for typical of its depth. On a mesh it gives a half to fifteen times minimum degree's
 * operations. On a network or a porous domain it is far too high. */
#ifndef STARCG_PRECOND_CHOLESKY_FILL_ESTIMATE_H
#define STARCG_PRECOND_CHOLESKY_FILL_ESTIMATE_H

#include "precond/cholesky/module.h"
#include "precond/cholesky/node_graph.h"

starcg_status estimate_fill(const struct node_graph *graph, struct fill *fill);

#endif

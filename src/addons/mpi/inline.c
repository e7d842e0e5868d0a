// The header's inline functions once more, as symbols, for languages that cannot compile C.
#include <weft/act.h>
#include <weft/lattice.h>
#include <weft/snapshot.h>

#undef WEFT_INLINE_API
#define WEFT_INLINE_API WEFT_API
#include <weft/mpi.h>

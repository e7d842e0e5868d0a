// The headers' inline functions once more, as symbols, for languages that cannot compile C.
#define WEFT_EXPORT_INLINE_
#include <weft/accessor.h>
#include <weft/lattice.h>
#include <weft/link.h>
#include <weft/neighbours.h>
#include <weft/random.h>
#include <weft/weft.h>

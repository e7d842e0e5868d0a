// The everyday API for C++17: types name components, and a lambda's parameters give its terms.
//
// It is a header-only layer over weft.h, and mixes with it. It throws nothing: calls fail as the C
// ones do, with a status or a null handle, and a message. Names in weft::detail are private.
// grid.hpp and net.hpp add the grid and replication.
#ifndef WEFT_WEFT_HPP
#define WEFT_WEFT_HPP

#include <weft/cpp/world.hpp>

#endif

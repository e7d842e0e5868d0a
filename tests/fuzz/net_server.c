// Fuzzes the server's decoder of weft-net. A packet that is refused must change nothing.
#include "addons/net/session.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    session_into_server(data, size);
    return 0;
}

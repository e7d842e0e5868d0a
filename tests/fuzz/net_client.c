// Fuzzes the client's decoder of weft-net. A packet that is refused must change nothing.
#include "addons/net/session.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    session_into_client(data, size);
    return 0;
}

// What the tests of saves and journals share: shorthands, and a stream that fails on demand.
#ifndef TESTS_STATE_SAVES_H
#define TESTS_STATE_SAVES_H

#include "state/twins.h"

#include <weft/journal.h>

/// `weft_load(world, FROM(blob, .allow_loss = true))`
#define FROM(...) FROM_(__VA_ARGS__, )
#define FROM_(blob, ...) (&(weft_load_desc){.data = (blob).data, .size = (blob).size, __VA_ARGS__})
#define INTO(blob_) (&(weft_save_desc){.blob = &(blob_)})

weft_blob save_of(weft_world *world);

/// Made afresh, since the kept hashes would not show a write that should never have happened.
uint64_t fresh_hash_of(weft_world *world);

/// A bare world on one thread that uses the twins' heap and log.
weft_world *open_world(void);

/// Starts zeroed. Reads give back what writes have stored.
typedef struct test_stream {
    char *data;
    size_t size, read;
    size_t most; ///< Bytes that one read gives. Zero: all that are asked for.
    uint32_t calls,
        fail_call; ///< The call that fails counts from 1. Half of a write still arrives.
} test_stream;

weft_writer stream_writer(test_stream *stream);
weft_reader stream_reader(test_stream *stream);
void stream_free(test_stream *stream);

#endif

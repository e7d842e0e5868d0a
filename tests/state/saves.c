// The shorthands and the stream of the tests of saves and journals.
#include "state/saves.h"

#include <stdlib.h>
#include <string.h>

weft_blob save_of(weft_world *world) {
    weft_blob blob = {0};
    OK(weft_save(world, INTO(blob)));
    return blob;
}

uint64_t fresh_hash_of(weft_world *world) {
    OK(weft_world_shrink(world));
    return weft_world_hash(world);
}

weft_world *open_world(void) {
    return weft_world_create(&(weft_world_desc){.threads = 1,
                                                .allocator = test_heap_allocator(&twin_heap),
                                                .logger = test_log_logger(&twin_log)});
}

static bool stream_write(const void *data, size_t size, void *user) {
    test_stream *stream = user;
    bool fails = ++stream->calls == stream->fail_call;
    if (fails) size /= 2;
    char *grown = realloc(stream->data, stream->size + size + 1);
    if (!grown) abort();
    stream->data = grown;
    memcpy(stream->data + stream->size, data, size);
    stream->size += size;
    return !fails;
}

static bool stream_read(void *data, size_t capacity, size_t *size, void *user) {
    test_stream *stream = user;
    *size = stream->size - stream->read;
    if (*size > capacity) *size = capacity;
    if (stream->most > 0 && *size > stream->most) *size = stream->most;
    memcpy(data, stream->data + stream->read, *size);
    stream->read += *size;
    return ++stream->calls != stream->fail_call;
}

weft_writer stream_writer(test_stream *stream) {
    return (weft_writer){stream_write, stream};
}

weft_reader stream_reader(test_stream *stream) {
    return (weft_reader){stream_read, stream};
}

void stream_free(test_stream *stream) {
    free(stream->data);
    *stream = (test_stream){0};
}

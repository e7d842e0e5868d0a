// Reading checked blocks from memory, a reader or a file, and getting values out of a payload.
#ifndef WF_STATE_FILE_INPUT_H
#define WF_STATE_FILE_INPUT_H

#include "base/os/file.h"
#include "state/file/format.h"
#include "store/store.h"

#include <weft/save.h>

typedef struct wf_input_stream {
    weft_world *world;
    const char *data; // the bytes at hand: the user's, or those in `buffer`
    size_t at, end;
    uint64_t passed; // bytes before `data`
    wf_bytes buffer;
    weft_reader reader;
    wf_file file;   // closed unless the bytes come from one
    bool exhausted; // no more bytes will come
    bool checked;   // checksums have been verified before
    uint32_t link;  // of the last block
    wf_file_kind kind;
    const weft_alias *aliases; // the descriptor's, whichever way it gave them
    const weft_migration *migrations;
    uint32_t alias_count, migration_count;
    char name[WF_MESSAGE_SIZE / 4]; // for messages
} wf_input_stream;

/// The part of a payload that is still to be read. Reading past the end gives zeroes or NULL, and
/// sets `broken`.
typedef struct wf_cursor {
    const char *at;
    size_t left;
    bool broken;
} wf_cursor;

typedef struct wf_block {
    uint32_t tag;
    wf_cursor payload; // until the next block is read
} wf_block;

/// Checks the descriptor, which must outlast the stream, and the file's header. On failure nothing
/// is left to close.
weft_status wf_input_open(wf_input_stream *in, weft_world *world, const weft_load_desc *desc,
                          const char *call);
void wf_input_close(wf_input_stream *in);

/// Reads to the end, into memory of its own, so that `at` is the offset in the file and may be set.
/// No block may have been read.
weft_status wf_input_keep_all(wf_input_stream *in);

/// Why there is no next block. Zeroed if there is one.
typedef struct wf_block_fault {
    bool truncated;     // the bytes ran out
    size_t damaged_end; // or those from `at` up to here fail their check
} wf_block_fault;

/// Reads the next block, or says why not and leaves it zeroed. A fault is no error yet.
weft_status wf_input_try_block(wf_input_stream *in, wf_block *block, wf_block_fault *fault);
/// Reports a fault as WEFT_ERROR_FORMAT.
weft_status wf_block_failed(const wf_input_stream *in, wf_block_fault fault) __attribute__((cold));
/// Both of those.
weft_status wf_input_block(wf_input_stream *in, wf_block *block);

/// Reports WEFT_ERROR_FORMAT. `fault` completes "the file is corrupt: ...".
weft_status wf_corrupt(const wf_input_stream *in, const char *fault) __attribute__((cold));
/// Reports WEFT_ERROR_VERSION. `what` completes "the file has ...".
weft_status wf_too_new(const wf_input_stream *in, const char *what) __attribute__((cold));
/// Reports that the file is for another call.
weft_status wf_wrong_file(const wf_input_stream *in) __attribute__((cold));
/// Passes over a block that has no meaning here, if the format allows it.
weft_status wf_unknown_block(const wf_input_stream *in, uint32_t tag);

WF_INLINE weft_status wf_whole(const wf_input_stream *in, const wf_cursor *cursor) {
    if (WF_LIKELY(!cursor->broken)) return WEFT_OK;
    wf_corrupt(in, "a block does not hold what it declares");
    return WEFT_ERROR_FORMAT;
}

WF_INLINE const char *wf_get(wf_cursor *cursor, uint64_t size) {
    if (WF_UNLIKELY(cursor->broken || size > cursor->left)) {
        cursor->broken = true;
        return NULL;
    }
    cursor->at += size;
    cursor->left -= size;
    return cursor->at - size;
}

WF_INLINE void wf_get_into(wf_cursor *cursor, void *out, size_t size) {
    const char *data = wf_get(cursor, size);
    if (data)
        memcpy(out, data, size);
    else
        memset(out, 0, size);
}

WF_INLINE uint32_t wf_get_u32(wf_cursor *cursor) {
    uint32_t value;
    wf_get_into(cursor, &value, sizeof value);
    return value;
}

WF_INLINE uint64_t wf_get_u64(wf_cursor *cursor) {
    uint64_t value;
    wf_get_into(cursor, &value, sizeof value);
    return value;
}

/// A run of bytes that its size precedes.
WF_INLINE wf_cursor wf_get_sized(wf_cursor *cursor) {
    uint64_t size = wf_get_u64(cursor);
    const char *data = wf_get(cursor, size);
    return (wf_cursor){data, data ? (size_t)size : 0, !data};
}

typedef struct wf_name {
    char text[WEFT_MAX_NAME + 1];
} wf_name;

/// A name that is empty, too long or has a zero in it breaks the cursor.
void wf_get_name(wf_cursor *cursor, wf_name *out);

#endif

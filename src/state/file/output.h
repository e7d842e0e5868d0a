// Writing blocks to a blob, a writer or a file.
//
// The first failure is reported and kept in `status`, and everything after it does nothing.
#ifndef WF_STATE_FILE_OUTPUT_H
#define WF_STATE_FILE_OUTPUT_H

#include "base/os/file.h"
#include "state/file/format.h"
#include "store/store.h"

#include <weft/save.h>

typedef struct wf_output {
    weft_world *world;
    weft_status status;
    weft_blob *blob; // where bytes gather: the user's, or `own` on their way out
    weft_blob own;
    weft_writer writer;
    bool to_file;
    uint64_t flushed; // bytes that have left `own`
    size_t block;     // where the open block starts in the blob
    uint32_t link;    // of the last block
    wf_new_file file;
} wf_output;

/// A place between two blocks.
typedef struct wf_place {
    uint64_t offset;
    uint32_t link;
} wf_place;

/// Checks the descriptor and starts the file. On failure nothing is left to close.
weft_status wf_output_open(wf_output *out, weft_world *world, const weft_save_desc *desc,
                           wf_file_kind kind, const char *call);
/// Hands what has gathered to the writer or the file.
weft_status wf_output_flush(wf_output *out);
/// The same, and makes a file replace the old one.
weft_status wf_output_publish(wf_output *out);
/// A file that was never published is removed. Returns `status`.
weft_status wf_output_close(wf_output *out);

WF_INLINE wf_place wf_output_place(const wf_output *out) {
    return (wf_place){out->flushed + out->blob->size, out->link};
}

/// Drops everything after a place; all must have been flushed. False if the bytes are out of reach.
bool wf_output_cut(wf_output *out, wf_place place);

/// Makes room for `size` more bytes.
bool wf_output_reserve(wf_output *out, size_t size);

/// The next `size` bytes, to be filled before any other call. NULL after a failure.
WF_INLINE char *wf_put_room(wf_output *out, size_t size) {
    weft_blob *blob = out->blob;
    if (WF_UNLIKELY(out->status != WEFT_OK || size > blob->capacity - blob->size) &&
        !wf_output_reserve(out, size))
        return NULL;
    blob->size += size;
    return (char *)blob->data + (blob->size - size);
}

WF_INLINE void wf_put_bytes(wf_output *out, const void *data, size_t size) {
    char *to = wf_put_room(out, size);
    if (to) wf_copy(to, data, size);
}

WF_INLINE void wf_put_u32(wf_output *out, uint32_t value) {
    wf_put_bytes(out, &value, sizeof value);
}

WF_INLINE void wf_put_u64(wf_output *out, uint64_t value) {
    wf_put_bytes(out, &value, sizeof value);
}

void wf_put_text(wf_output *out, const char *text);

/// Starts a run of bytes that its size precedes. Pass the result to wf_put_size at the run's end.
size_t wf_put_sized(wf_output *out);
void wf_put_size(wf_output *out, size_t start);

void wf_block_begin(wf_output *out, uint32_t tag);
void wf_block_end(wf_output *out);

#endif

// The constants of saves and journals. docs/format.md is the specification, and is permanent.
#ifndef WF_STATE_FILE_FORMAT_H
#define WF_STATE_FILE_FORMAT_H

#include "base/memory.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Saves copy scalars as they lie in memory, which needs a little-endian machine."
#endif

#define WF_MAGIC "\x89WEFT\r\n\x1A"
#define WF_TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

enum { WF_FORMAT_VERSION = 2, WF_MAGIC_SIZE = 8 };

typedef enum wf_file_kind { WF_FILE_SAVE = 1, WF_FILE_EXPORT, WF_FILE_JOURNAL } wf_file_kind;

typedef struct wf_file_header {
    char magic[WF_MAGIC_SIZE];
    uint16_t version, kind;
    uint32_t link; // a check of the bytes before it, which the first block's continues
} wf_file_header;

typedef struct wf_block_header {
    uint64_t size, checksum; // of the payload
    uint32_t tag;
    uint32_t link; // a check of the bytes before it, and of the previous link
} wf_block_header;

enum {
    WF_BLOCK_HEAD = WF_TAG('H', 'E', 'A', 'D'),
    WF_BLOCK_TYPE = WF_TAG('T', 'Y', 'P', 'E'),
    WF_BLOCK_ROWS = WF_TAG('R', 'O', 'W', 'S'),
    WF_BLOCK_DEAD = WF_TAG('D', 'E', 'A', 'D'),
    WF_BLOCK_SINGLETON = WF_TAG('S', 'I', 'N', 'G'),
    WF_BLOCK_LATTICE = WF_TAG('L', 'A', 'T', 'T'),
    WF_BLOCK_CHANNEL = WF_TAG('C', 'H', 'A', 'N'),
    WF_BLOCK_SYSTEM = WF_TAG('S', 'Y', 'S', 'T'),
    WF_BLOCK_OUTSIDE = WF_TAG('O', 'U', 'T', 'S'),
    WF_BLOCK_LINK = WF_TAG('L', 'I', 'N', 'K'),
    WF_BLOCK_DONE = WF_TAG('D', 'O', 'N', 'E'),

    WF_BLOCK_STEP = WF_TAG('S', 'T', 'E', 'P'),
    WF_BLOCK_SEND = WF_TAG('S', 'E', 'N', 'D'),
    WF_BLOCK_SWITCH = WF_TAG('S', 'W', 'C', 'H'),
    WF_BLOCK_LINE = WF_TAG('L', 'I', 'N', 'E'),
    WF_BLOCK_HASH = WF_TAG('H', 'A', 'S', 'H'),
    WF_BLOCK_BACK = WF_TAG('B', 'A', 'C', 'K'),
    WF_BLOCK_STOP = WF_TAG('S', 'T', 'O', 'P'),
    WF_BLOCK_SYSTEM_NAMES = WF_TAG('s', 'y', 's', 'n'),
};

/// A reader may pass over an unknown block whose tag starts in lower case.
WF_INLINE bool wf_block_optional(uint32_t tag) {
    return (tag & 0xFF) >= 'a' && (tag & 0xFF) <= 'z';
}

/// How a column of a type is written.
typedef enum wf_encoding {
    WF_ENCODING_NONE,   // a tag, or a transient component
    WF_ENCODING_VALUES, // row after row
    WF_ENCODING_LANES,  // scalar after scalar, each for all the rows
    WF_ENCODING_SHARED, // one value for all the rows
    WF_ENCODING_BUFFER, // for each row a count, then that many values
    WF_ENCODING_HOOKED, // for each row a size, then what the save hook wrote
} wf_encoding;

/// Whether the values are a known number of bytes in all, so that any row can be found at once.
WF_INLINE bool wf_encoding_has_fixed_size(wf_encoding encoding) {
    return encoding != WF_ENCODING_BUFFER && encoding != WF_ENCODING_HOOKED;
}

/// Whether the file gives a type no size and no fields.
WF_INLINE bool wf_encoding_is_opaque(wf_encoding encoding) {
    return encoding == WF_ENCODING_NONE || encoding == WF_ENCODING_HOOKED;
}

typedef enum wf_type_class { WF_CLASS_COMPONENT, WF_CLASS_CHANNEL, WF_CLASS_LINK } wf_type_class;

enum {
    WF_COLUMN_HAS_BITS = 1, // flags of a column
    WF_LINKS_MANY = 1,      // flags of a block of links
    WF_LINKS_SYMMETRIC = 2,
    WF_STEP_FAILED = 1, // flags of a step
    WF_STEP_TICK = 2,
    WF_STEP_TICK_INPUTS = 4,
};

uint32_t wf_file_link(const wf_file_header *header);
uint32_t wf_block_link(const wf_block_header *header, uint32_t previous);
uint64_t wf_block_checksum(const void *payload, size_t size);

/// Copies `count` items of `size` bytes. A stride of zero repeats one.
void wf_copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride, size_t size,
                     size_t count);

/// "swch", which starts the switch marks that may follow the columns of a block of rows.
enum { WF_SWITCH_MARKS = 0x68637773 };

#endif

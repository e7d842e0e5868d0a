// A file that is cut, damaged, foreign or newer is refused by name, and the world stays as it was.
#include "state/saves.h"
#include "support/blocks.h"

#include <stdlib.h>
#include <string.h>

static weft_blob good;
static test_stream bad; // starts as a copy of `good`
static weft_entity family[3];
static uint64_t hash_before;

static void start_again(void) {
    bad.size = bad.read = 0;
    stream_writer(&bad).write(good.data, good.size, &bad);
}

// The first block of rows has the root, with its children's link, and the second the two children.
static void open_files(void) {
    open_twins();
    family[0] = weft_create(one.world, NULL, 0);
    OK(weft_spawn(one.world, &(weft_spawn_desc){2, .parent = family[0]}, family + 1));
    for (int i = 0; i < 4; i++)
        (i < 2 ? weft_add : weft_remove)(one.world, family[1 + i % 2], one.ember);
    OK(weft_destroy(one.world, WEFT_CREATE(one.world, {one.ember})));
    OK(weft_singleton_set(one.world, one.label, NULL, 0));
    good = save_of(one.world);
    start_again();
    OK(full_world_populate(&two, 1, 40));
    hash_before = weft_world_hash(two.world);
}

static void close_files(void) {
    cr_assert_eq(fresh_hash_of(two.world), hash_before);
    OK(weft_load(two.world, FROM(good)));
    weft_blob_free(&good);
    stream_free(&bad);
    close_twins();
}

TestSuite(bad_files, .init = open_files, .timeout = 120);

static char *payload_of(const char *tag, unsigned nth) {
    size_t at = test_block_find(bad.data, bad.size, tag, nth);
    cr_assert_lt(at, bad.size, "no block %s", tag);
    return bad.data + at + TEST_BLOCK_HEADER;
}

static void refuse_sealed(weft_status status, const char *text) {
    test_blocks_seal(bad.data, bad.size);
    REFUSED(weft_load(two.world, FROM(bad, .allow_loss = true)), status, text);
    start_again();
}

static void insert(size_t at, const void *data, size_t size) {
    size_t after = bad.size - at;
    stream_writer(&bad).write(data, size, &bad);
    memmove(bad.data + at + size, bad.data + at, after);
    memcpy(bad.data + at, data, size);
}

Test(bad_files, a_save_cut_at_any_byte_is_called_truncated) {
    for (bad.size = 0; bad.size < good.size; bad.size++) {
        const char *text = bad.size > 0 ? "is truncated" : "is empty";
        bad.read = 0;
        REFUSED(weft_load(two.world, FROM(bad)), WEFT_ERROR_FORMAT, text);
        REFUSED(weft_load(two.world, &(weft_load_desc){.reader = stream_reader(&bad)}),
                WEFT_ERROR_FORMAT, text);
    }
    close_files();
}

Test(bad_files, a_flipped_bit_in_any_byte_is_called_corrupt) {
    for (size_t at = 0; at < good.size; at++) {
        const char *text = at < 8 ? "is not a Weft save" : "is corrupt";
        bad.data[at] ^= (char)(1 << at % 7);
        REFUSED(weft_load(two.world, FROM(bad)), WEFT_ERROR_FORMAT, text);
        REFUSED(weft_import(two.world, &(weft_import_desc){*FROM(bad)}, NULL), WEFT_ERROR_FORMAT,
                text);
        bad.data[at] ^= (char)(1 << at % 7);
    }
    close_files();
}

Test(bad_files, a_whole_block_that_is_missing_or_repeated_is_called_corrupt) {
    size_t at = test_block_find(good.data, good.size, "SYST", 0);
    size_t end = test_block_end(good.data, at);
    insert(at, (char *)good.data + at, end - at);
    REFUSED(weft_load(two.world, FROM(bad)), WEFT_ERROR_FORMAT, "fails its checksum");
    memcpy(bad.data + at, (char *)good.data + end, good.size - end);
    REFUSED(weft_load(two.world, FROM(bad)), WEFT_ERROR_FORMAT, "fails its checksum");
    close_files();
}

Test(bad_files, a_foreign_or_absent_file_is_named) {
    REFUSED(weft_load(two.world, &(weft_load_desc){.path = WEFT_SOURCE_DIR "/meson.build"}),
            WEFT_ERROR_FORMAT, "meson.build is not a Weft save");
    REFUSED(weft_load(two.world, &(weft_load_desc){.path = WEFT_SOURCE_DIR "/absent\n.weft"}),
            WEFT_ERROR_SYSTEM, "No such file");
    cr_assert_null(strchr(twin_log.message, '\n'));
    REFUSED(weft_load(two.world, &(weft_load_desc){.path = WEFT_SOURCE_DIR}), WEFT_ERROR_SYSTEM,
            "Is a directory");
    close_files();
}

Test(bad_files, a_file_of_another_kind_names_the_call_that_opens_it) {
    weft_blob blob = {0};
    REFUSED(weft_replay_start(two.world, FROM(good), NULL), WEFT_ERROR_FORMAT, "weft_load");
    OK(weft_export(one.world, one.everyone, INTO(blob)));
    REFUSED(weft_load(two.world, FROM(blob)), WEFT_ERROR_FORMAT, "weft_import");
    OK(weft_record_start(one.world, &(weft_record_desc){*INTO(blob)}));
    OK(weft_record_stop(one.world));
    REFUSED(weft_load(two.world, FROM(blob)), WEFT_ERROR_FORMAT, "weft_replay_start");
    REFUSED(weft_import(two.world, &(weft_import_desc){*FROM(blob)}, NULL), WEFT_ERROR_FORMAT,
            "weft_replay_start");
    weft_blob_free(&blob);
    close_files();
}

// Offsets are those of docs/format.md. The first type is weft.Children, whose name has 13 bytes.
enum { ROWS_IDS = 16, COLUMN_FLAGS = 12, COLUMN_DATA = 24, TYPE_SIZE = 16 + 13 };

Test(bad_files, what_only_a_newer_release_could_write_is_called_newer) {
    bad.data[8] = 3;
    refuse_sealed(WEFT_ERROR_VERSION, "format version 3");
    bad.data[10] = 4;
    refuse_sealed(WEFT_ERROR_VERSION, "a kind of content");
    payload_of("SYST", 0)[-8] = 'Z';
    refuse_sealed(WEFT_ERROR_VERSION, "a kind of block");
    payload_of("TYPE", 0)[8] = 6;
    refuse_sealed(WEFT_ERROR_VERSION, "a kind of type");
    payload_of("TYPE", 0)[TYPE_SIZE + 12 + strlen("first")] = 0x78;
    refuse_sealed(WEFT_ERROR_VERSION, "a scalar type");
    payload_of("ROWS", 0)[ROWS_IDS + 8 + COLUMN_FLAGS] = 2;
    refuse_sealed(WEFT_ERROR_VERSION, "a kind of column");
    close_files();
}

Test(bad_files, optional_blocks_and_longer_payloads_of_a_newer_release_are_passed_over) {
    static const char note[TEST_BLOCK_HEADER + 2] = {2, [16] = 'n', 'o', 't', 'e'};
    for (size_t at = TEST_FILE_HEADER; at < bad.size; at = test_block_end(bad.data, at)) {
        uint64_t size = test_block_end(bad.data, at) - at - TEST_BLOCK_HEADER + 3;
        insert(test_block_end(bad.data, at), "new", 3);
        memcpy(bad.data + at, &size, sizeof size);
        insert(at, note, sizeof note);
        at += sizeof note;
    }
    test_blocks_seal(bad.data, bad.size);
    uint64_t saved = full_world_checksum(&one);
    OK(full_world_populate(&one, 1, 40));
    OK(weft_load(one.world, FROM(bad)));
    cr_assert_eq(full_world_checksum(&one), saved);
    close_files();
}

Test(bad_files, nonsense_with_good_checksums_is_called_corrupt) {
    enum { LINKS = ROWS_IDS + 16 + COLUMN_DATA };
    const struct {
        const char *tag;
        unsigned nth, offset;
        uint32_t value;
        const char *text;
    } forgeries[] = {
        {"HEAD", 0, 32, 0x7FF80000, "clock"}, // the time is a NaN
        {"TYPE", 0, TYPE_SIZE, 25, "do not add up"},
        {"TYPE", 0, TYPE_SIZE + 4, UINT32_MAX, "too many fields"},
        {"TYPE", 1, 0, 4, "two types have one number"},
        {"ROWS", 0, 0, UINT32_MAX, "does not hold"},
        {"ROWS", 0, 0, 0, "impossible count"},
        {"ROWS", 0, ROWS_IDS, 1 << 29, "id is impossible"},
        {"ROWS", 0, ROWS_IDS, 1, "used twice"},
        {"ROWS", 0, ROWS_IDS + 4, 2, "id is impossible"},
        {"ROWS", 0, ROWS_IDS + 8, 99, "does not describe"},
        {"ROWS", 0, ROWS_IDS + 8 + 8, 99, "dated ahead"},
        {"ROWS", 0, ROWS_IDS + 8 + COLUMN_DATA + 16, 3, "trees"}, // the count of children
        {"ROWS", 1, LINKS, (uint32_t)family[1].id, "trees"},      // its own parent
        {"ROWS", 1, LINKS + 16, (uint32_t)family[1].id, "trees"}, // its own next sibling
        {"DEAD", 0, 0, UINT32_MAX, "does not hold"},
        {"DEAD", 0, 8, 3, "id is impossible"},
        {"CHAN", 0, 8, UINT32_MAX, "counts are impossible"},
    };
    for (size_t i = 0; i < sizeof forgeries / sizeof forgeries[0]; i++) {
        memcpy(payload_of(forgeries[i].tag, forgeries[i].nth) + forgeries[i].offset,
               &forgeries[i].value, sizeof(uint32_t));
        refuse_sealed(WEFT_ERROR_FORMAT, forgeries[i].text);
    }
    close_files();
}

Test(bad_files, a_block_that_the_kind_of_file_cannot_have_there_is_called_corrupt) {
    bad.data[10] = 2; // an export, with a save's blocks
    test_blocks_seal(bad.data, bad.size);
    REFUSED(weft_import(two.world, &(weft_import_desc){*FROM(bad)}, NULL), WEFT_ERROR_FORMAT,
            "more than entities");
    bad.data[10] = 3; // a journal
    memcpy(payload_of("SYST", 0) - 8, "STOP", 4);
    test_blocks_seal(bad.data, bad.size);
    REFUSED(weft_replay_start(two.world, FROM(bad), NULL), WEFT_ERROR_FORMAT, "inside a state");
    close_files();
}

static void *allocate_little(size_t size, size_t align, void *user) {
    enum { MOST = 512 << 10 };
    cr_assert_lt(twin_heap.live_bytes + size, *(size_t *)user + MOST);
    return test_heap_allocator(&twin_heap).allocate(size, align, &twin_heap);
}

static void release(void *block, size_t size, size_t align, void *user) {
    (void)user;
    test_heap_allocator(&twin_heap).release(block, size, align, &twin_heap);
}

Test(bad_files, no_count_or_size_in_a_small_file_makes_a_load_take_much_memory) {
    size_t before = SIZE_MAX / 2;
    full_world scene;
    cr_assert(full_world_create(&scene,
                                &(weft_world_desc){.threads = 1,
                                                   .allocator = {allocate_little, release, &before},
                                                   .logger = test_log_logger(&twin_log)},
                                false));
    before = twin_heap.live_bytes;
    for (size_t at = TEST_FILE_HEADER; at + 4 <= good.size; at++) {
        memcpy(bad.data + at, &(uint32_t){0x3FFFFFFF}, 4);
        test_blocks_seal(bad.data, bad.size);
        weft_load_desc from = {.reader = stream_reader(&bad), .allow_loss = true};
        cr_assert_neq(weft_load(scene.world, &from), WEFT_ERROR_MEMORY);
        start_again();
    }
    twin_log.count = 0;
    cr_assert(full_world_destroy(&scene));
    close_files();
}

Test(bad_files, bytes_that_a_hook_or_outside_state_refuses_fail_the_load) {
    char text[100] = {0};
    OK(weft_singleton_set(one.world, one.label, &(FullLabel){memset(text, 'a', 99)}, 0));
    weft_blob blob = save_of(one.world);
    REFUSED(weft_load(two.world, FROM(blob)), WEFT_ERROR_CALLBACK, "load hook of Label");
    OK(weft_singleton_set(one.world, one.label, NULL, 0));
    OK(weft_outside_add(one.world, &(weft_outside_desc){"history", text, 3}));
    OK(weft_save(one.world, INTO(blob)));
    REFUSED(weft_load(two.world, FROM(blob)), WEFT_ERROR_CALLBACK, "\"history\"");
    weft_blob_free(&blob);
    close_files();
}

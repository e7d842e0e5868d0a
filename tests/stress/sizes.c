// Sizes past 4 GiB, which would wrap to a few bytes where size_t has 32 bits. Each must be refused
// with a message, and leave a sound world. The allocator makes every machine a small one.
#include "support/hooks.h"
#include "support/stress.h"
#include "support/validate.h"

#include <weft/act.h>
#include <weft/grid.h>
#include <weft/jobs.h>
#include <weft/lattice.h>
#include <weft/weft.h>

enum {
    LARGEST_BLOCK = 96 << 20,
    PAGE = 4096,
    WRAPPING_PAGES = (1 << 20) + 1, // 4 GiB and one page
};

static test_heap heap;
static test_log errors;
static weft_world *world;
static char page[PAGE];

static void *allocate_modestly(size_t size, size_t align, void *user) {
    return size > LARGEST_BLOCK ? NULL : test_heap_allocator(user).allocate(size, align, user);
}

static weft_allocator modest_allocator(void) {
    return (weft_allocator){allocate_modestly, test_heap_allocator(&heap).release, &heap};
}

static void open_world(void) {
    world = weft_world_create(&(weft_world_desc){
        .threads = 1, .allocator = modest_allocator(), .logger = test_log_logger(&errors)});
    STRESS_CHECK(world);
}

static void close_world(uint32_t entities) {
    STRESS_CHECK(!validate_world(world) && weft_world_inspect(world).entities == entities);
    weft_world_destroy(world);
    STRESS_CHECK(heap.live_blocks == 0 && errors.count == 0);
}

static weft_component add_component(size_t size, weft_kind kind) {
    weft_component_desc desc = {"Item", size, 1, kind, {{"first", WEFT_U8, 0, 1}}};
    if (size > 1) desc.fields[1] = (weft_field){"rest", WEFT_U8, 1, (uint32_t)size - 1};
    weft_component component = weft_component_add(world, &desc);
    STRESS_CHECK(component.id);
    return component;
}

static bool lacks_memory(weft_status status) {
    return status == WEFT_ERROR_MEMORY && test_log_take(&errors, status, "memory");
}

static void buffer(uint64_t seed) {
    (void)seed;
    open_world();
    weft_component item = add_component(PAGE, WEFT_KIND_BUFFER);
    weft_buffer items = weft_buffer_edit(world, WEFT_CREATE(world, {item}), item, PAGE);
    STRESS_CHECK(lacks_memory(weft_buffer_resize(&items, WRAPPING_PAGES)) && items.count == 0);

    uint64_t offsets[] = {0, WRAPPING_PAGES};
    weft_array array = {item, page, .offsets = offsets, .element_count = WRAPPING_PAGES};
    STRESS_CHECK(lacks_memory(weft_spawn_arrays(world, &(weft_spawn_desc){1}, &array, 1, NULL)));
    close_world(1);
}

// A full chunk's column of the largest component is exactly 4 GiB.
static void chunk(uint64_t seed) {
    (void)seed;
    open_world();
    weft_spawn_desc desc = {.with = {{add_component(WEFT_MAX_COMPONENT_SIZE, WEFT_KIND_PLAIN)}}};
    for (desc.count = WEFT_CHUNK_ROWS / 2; desc.count <= WEFT_CHUNK_ROWS + 1; desc.count += 171)
        STRESS_CHECK(lacks_memory(weft_spawn(world, &desc, NULL)));
    desc.count = 2;
    STRESS_CHECK(weft_spawn(world, &desc, NULL) == WEFT_OK);
    close_world(2);
}

static void command(uint64_t seed) {
    (void)seed;
    open_world();
    weft_value each = {add_component(PAGE, WEFT_KIND_PLAIN), page, .per_entity = true};
    weft_spawn_desc desc = {WRAPPING_PAGES, .with = {each}};
    STRESS_CHECK(weft_defer_spawn(weft_world_commands(world), &desc, NULL) == WEFT_ERROR_LIMIT);
    STRESS_CHECK(test_log_take(&errors, WEFT_ERROR_LIMIT, "over 4 GiB"));
    STRESS_CHECK(weft_flush(world) == WEFT_OK);
    close_world(0);
}

static void bear_too_many(weft_batch *batch) {
    STRESS_CHECK(weft_batch_births(batch, 0, &(weft_births_desc){.count = WRAPPING_PAGES}) == 0);
}

static void births(uint64_t seed) {
    (void)seed;
    open_world();
    weft_term born = WEFT_BORN_WITH(add_component(PAGE, WEFT_KIND_PLAIN));
    weft_system_add(world,
                    &(weft_system_desc){.terms = {WEFT_BIRTHS, born}, .once = bear_too_many});
    STRESS_CHECK(lacks_memory(weft_step(world, 1)));
    close_world(0);
}

// A megabyte in the file, whose elements have grown since.
static void load(uint64_t seed) {
    (void)seed;
    weft_blob blob = {0};
    open_world();
    weft_component item = add_component(1, WEFT_KIND_BUFFER);
    weft_buffer items = weft_buffer_edit(world, WEFT_CREATE(world, {item}), item, 1);
    STRESS_CHECK(weft_buffer_resize(&items, WRAPPING_PAGES) == WEFT_OK);
    STRESS_CHECK(weft_save(world, &(weft_save_desc){.blob = &blob}) == WEFT_OK);
    weft_world_destroy(world);

    open_world();
    add_component(PAGE, WEFT_KIND_BUFFER);
    weft_load_desc from = {.data = blob.data, .size = blob.size};
    STRESS_CHECK(lacks_memory(weft_load(world, &from)));
    weft_blob_free(&blob);
    close_world(0);
}

static void lattice(uint64_t seed) {
    (void)seed;
    open_world();
    weft_component item = add_component(PAGE, WEFT_KIND_PLAIN);
    STRESS_CHECK(
        lacks_memory(weft_lattice_set(world, item, &(weft_lattice_desc){{WRAPPING_PAGES, 1, 1}})));
    close_world(0);
}

// One page in the file, whose cells have grown to the largest size since.
static void lattice_load(uint64_t seed) {
    (void)seed;
    weft_blob blob = {0};
    open_world();
    weft_lattice_desc shape = {{WEFT_PAGE_CELLS}};
    STRESS_CHECK(weft_lattice_set(world, add_component(1, WEFT_KIND_PLAIN), &shape) == WEFT_OK);
    STRESS_CHECK(weft_save(world, &(weft_save_desc){.blob = &blob}) == WEFT_OK);
    weft_world_destroy(world);

    open_world();
    add_component(WEFT_MAX_COMPONENT_SIZE, WEFT_KIND_PLAIN);
    weft_load_desc from = {.data = blob.data, .size = blob.size};
    STRESS_CHECK(lacks_memory(weft_load(world, &from)));
    weft_blob_free(&blob);
    close_world(0);
}

static void grid(uint64_t seed) {
    (void)seed;
    weft_grid *points = weft_grid_create(&(weft_grid_desc){
        .cell_size = 1, .allocator = modest_allocator(), .logger = test_log_logger(&errors)});
    // Among these is a count whose bytes are just past each multiple of 4 GiB.
    for (uint32_t count = 1 << 22; count <= 1 << 30; count += 1 << 18)
        STRESS_CHECK(lacks_memory(weft_grid_begin(points, count)));
    weft_grid_destroy(points);
}

enum { TABLE = 1 << 15 };

static void count_up(uint32_t begin, uint32_t end, void *table, void *user) {
    (void)user;
    for (uint32_t i = begin; i < end; i++) ((uint32_t *)table)[i % TABLE]++;
}

static void add_tables(void *total, const void *table, void *user) {
    (void)user;
    for (uint32_t i = 0; i < TABLE; i++) ((uint32_t *)total)[i] += ((const uint32_t *)table)[i];
}

static void jobs(uint64_t seed) {
    (void)seed;
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){
        .threads = 3, .allocator = modest_allocator(), .logger = test_log_logger(&errors)});
    static uint32_t table[TABLE];
    weft_reduce_desc desc = {3 * TABLE, TABLE / 2, sizeof table, NULL, count_up, add_tables};
    STRESS_CHECK(weft_parallel_reduce(pool, &desc, table) == WEFT_OK && table[TABLE - 1] == 3);
    desc.size = (1 << 30) - 1; // rounded up, for each thread and the total
    STRESS_CHECK(lacks_memory(weft_parallel_reduce(pool, &desc, table)));

    const void *buffers[] = {table};
    weft_job_desc job = {.read_list = buffers, .read_count = UINT32_MAX};
    STRESS_CHECK(!weft_job_submit(pool, &job).id);
    STRESS_CHECK(test_log_take(&errors, WEFT_ERROR_LIMIT, "buffers"));
    weft_pool_destroy(pool);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {
        {"buffer", buffer, 1}, {"chunk", chunk, 1}, {"command", command, 1},
        {"births", births, 1}, {"load", load, 1},   {"lattice", lattice, 1},
        {"grid", grid, 1},     {"jobs", jobs, 1},   {"lattice_load", lattice_load, 1},
    };
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}

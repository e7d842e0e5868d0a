// A user's program that needs the job system and not the ECS.
#include <weft/jobs.h>

enum { COUNT = 1000 };

static void square(uint32_t begin, uint32_t end, void *user) {
    uint32_t *squares = user;
    for (uint32_t i = begin; i < end; i++) squares[i] = i * i;
}

int main(void) {
    uint32_t squares[COUNT] = {0}, sum = 0;
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 2});
    weft_parallel_for(pool, COUNT, 0, square, squares);
    weft_pool_destroy(pool);
    for (uint32_t i = 0; i < COUNT; i++) sum += squares[i];
    return sum == 332833500 ? 0 : 1;
}

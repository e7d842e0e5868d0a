// A user's program: moves entities with a kernel that is chosen at run time.
#include <weft/isa.h>
#include <weft/weft.h>

#include "drift.h"

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_component height = WEFT_COMPONENT(world, Height);
    weft_entity entity = WEFT_CREATE(world, {height, &(Height){1}});
    weft_system_add(world, &(weft_system_desc){.name = "drift",
                                               .terms = {WEFT_WRITE(height)},
                                               .each = WEFT_KERNEL_PICK(drift, WEFT_ISA_AUTO),
                                               .vectorised = true});
    Height after = {0};
    weft_step(world, 0.5f);
    weft_get(world, entity, height, &after, sizeof after);
    weft_world_destroy(world);
    return after.metres == 1.5f ? 0 : 1;
}

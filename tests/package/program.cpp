// A user's C++17 program, with a lambda for a system.
#include <memory>
#include <weft/math.h>
#include <weft/weft.h>

struct Angle {
    float radians, cosine;
};

int main() {
    std::unique_ptr<weft_world, decltype(&weft_world_destroy)> world(weft_world_create(nullptr),
                                                                     weft_world_destroy);
    weft_component angle = WEFT_COMPONENT(world.get(), Angle);
    weft_entity entity = weft_create(world.get(), nullptr, 0);
    Angle value{0, 0};
    WEFT_SET(world.get(), entity, angle, &value);

    weft_system_desc system{};
    system.terms[0] = WEFT_WRITE(angle);
    system.phase = WEFT_PHASE_LATE;
    system.each = [](weft_batch *batch) {
        Angle *angles = WEFT_COLUMN(batch, Angle, 0);
        for (uint32_t i = 0; i < batch->count; i++) angles[i].cosine = weft_cos(angles[i].radians);
    };
    weft_system_add(world.get(), &system);
    weft_step(world.get(), 1);
    weft_get(world.get(), entity, angle, &value, sizeof value);
    return value.cosine == 1 ? 0 : 1;
}

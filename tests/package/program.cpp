// A user's C++17 program, with a lambda for a system.
#include <memory>
#include <weft/math.h>
#include <weft/weft.h>

struct Angle {
    float radians, cosine;
};

struct Done {
    float cosines[2];
};

constexpr weft_field right = WEFT_FIELD(Done, cosines, WEFT_F32);
constexpr weft_field wrong = WEFT_FIELD(Done, cosines, WEFT_I32);
static_assert(right.scalar == WEFT_F32 && right.count == 2 && wrong.scalar == 0);

int main() {
    std::unique_ptr<weft_world, decltype(&weft_world_destroy)> world(weft_world_create(nullptr),
                                                                     weft_world_destroy);
    weft_component angle = WEFT_COMPONENT(world.get(), Angle);
    weft_component copy = WEFT_TAG(world.get(), Copy);
    weft_channel done = WEFT_CHANNEL(world.get(), Done);
    Angle value{0, 0};
    weft_entity entity = WEFT_CREATE(world.get(), WEFT_VALUE(angle, &value));

    weft_system_desc system{};
    system.terms[0] = WEFT_WRITE(angle);
    system.phase = WEFT_PHASE_LATE;
    system.user = &copy;
    system.each = [](weft_batch *batch) {
        Angle *angles = WEFT_COLUMN(batch, Angle, 0);
        for (uint32_t i = 0; i < batch->count; i++) angles[i].cosine = weft_cos(angles[i].radians);
        WEFT_DEFER_CREATE(batch->commands, {*static_cast<weft_component *>(batch->user)});
    };
    weft_system_add(world.get(), &system);
    weft_step(world.get(), 1);
    weft_get(world.get(), entity, angle, &value, sizeof value);
    return value.cosine == 1 && done.id && weft_world_inspect(world.get()).entities == 2 ? 0 : 1;
}

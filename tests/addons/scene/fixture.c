// The stages of the tests of scenes.
#include "fixture.h"

#include "support/validate.h"

stage one, two;

void open_stages(void) {
    stage_open(&one);
    stage_open(&two);
}

void close_stages(void) {
    for (int i = 0; i < 2; i++) {
        stage *s = i ? &two : &one;
        const char *broken = validate_world(s->world);
        // A failed assertion here would only be a warning.
        if (broken || s->log.count > 0 || !stage_close(s)) {
            cr_log_error("%s", broken ? broken : s->log.count > 0 ? s->log.message : "a leak");
            abort();
        }
    }
}

weft_entity at(const char *path) {
    weft_entity found = weft_name_find(one.world, WEFT_NO_ENTITY, path);
    cr_assert(found.id, "no entity at %s", path);
    return found;
}

void *get(const char *path, weft_component component, void *out, size_t size) {
    cr_assert_eq(weft_get(one.world, at(path), component, out, size), WEFT_OK, "%s",
                 one.log.message);
    return out;
}

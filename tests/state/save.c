// Saving and loading a world whose program has not changed.
#include "state/twins.h"

#include <weft/save.h>

TestSuite(save, .init = open_twins, .timeout = 120);

Test(save, a_loaded_world_goes_on_as_the_saved_one_does) {
    weft_blob blob = {0};
    OK(full_world_populate(&one, 1, 2500));
    for (int i = 0; i < 20; i++) OK(full_world_step(&one, 1));
    OK(weft_save(one.world, &(weft_save_desc){.blob = &blob}));
    OK(weft_load(two.world, &(weft_load_desc){.data = blob.data, .size = blob.size}));
    for (int i = 0; i < 20; i++) {
        cr_assert_eq(weft_world_hash(two.world), weft_world_hash(one.world), "step %d", i);
        EACH_TWIN(s) OK(full_world_step(s, 2));
    }
    cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
    weft_blob_free(&blob);
    close_twins();
}

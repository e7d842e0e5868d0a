// Paths in the console.
#include "console/fixture.h"

TestSuite(names, .init = open_console, .fini = close_console, .timeout = 120);

Test(names, a_path_stands_wherever_an_entity_does) {
    OK(weft_name_set(world, hero, "hero"));
    OK(weft_name_set(world, rock, "pet rock"));
    OK(weft_set_parent(world, rock, hero));
    ask("set /hero Position x=7");
    cr_assert_eq(hero_x(), 7);
    ask("set \"/hero/pet rock\" Every friend=/hero");
    cr_assert_eq(((const Every *)weft_peek(world, rock, every))->friend.id, hero.id);
    ANSWERS("show /hero Position", "entity 0:1 /hero\n  Position x=7 y=2\n");
    MENTIONS("entities", "1:1 \"/hero/pet rock\"  weft.Parent");
    REFUSED(weft_console_run(console, "show /villain"), WEFT_ERROR_MISSING, "path \"/villain\"");
    REFUSED(weft_console_run(console, "show /hero Every"), WEFT_ERROR_MISSING, "\"hero\" has no");
}

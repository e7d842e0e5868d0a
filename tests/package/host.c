// Loads each plug-in named on the command line into one world in turn, steps, and unloads it.
// Prints the score that an entity has gathered.
#include <dlfcn.h>
#include <stdio.h>
#include <weft/weft.h>

static bool step_with(const char *path, weft_world *world, weft_entity player) {
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        return false;
    }
    weft_status (*attach)(weft_world *) = dlsym(plugin, "plugin_attach");
    bool stepped = attach && attach(world) == WEFT_OK &&
                   weft_add(world, player, weft_component_find(world, "Score")) == WEFT_OK &&
                   weft_step(world, 1) == WEFT_OK;
    // It must really be gone, or a pointer that Weft kept into it would go unnoticed.
    return dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD) && stepped;
}

int main(int argc, char **argv) {
    weft_world *world = weft_world_create(NULL);
    weft_entity player = weft_create(world, NULL, 0);
    bool stepped = true;
    for (int i = 1; i < argc && stepped; i++) stepped = step_with(argv[i], world, player);
    int32_t points = 0;
    weft_get(world, player, weft_component_find(world, "Score"), &points, sizeof points);
    weft_world_destroy(world);
    printf("%d\n", points);
    return stepped ? 0 : 1;
}

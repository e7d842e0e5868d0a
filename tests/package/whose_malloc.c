// Prints the library that provides malloc in a program that uses Weft.
#include <dlfcn.h>
#include <stdio.h>
#include <weft/weft.h>

int main(void) {
    weft_world_destroy(weft_world_create(NULL));
    Dl_info provider;
    if (!dladdr(dlsym(RTLD_DEFAULT, "malloc"), &provider)) return 1;
    puts(provider.dli_fname);
    return 0;
}

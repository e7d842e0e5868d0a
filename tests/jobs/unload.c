// A host that loads the library named on its command line on one of its threads, uses it, unloads
// it, and then ends that thread.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <weft/jobs.h>

static void *use_library(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) return "it did not load";
    weft_pool *(*create)(const weft_pool_desc *) = dlsym(library, "weft_pool_create");
    void (*destroy)(weft_pool *) = dlsym(library, "weft_pool_destroy");
    weft_pool *pool = create && destroy ? create(&(weft_pool_desc){.threads = 2}) : NULL;
    if (!pool) return "it made no pool";
    destroy(pool);
    return dlclose(library) == 0 ? NULL : "it did not unload";
}

int main(int argc, char **argv) {
    pthread_t thread;
    void *failure = "no thread ran";
    if (argc == 2 && pthread_create(&thread, NULL, use_library, argv[1]) == 0)
        pthread_join(thread, &failure);
    if (failure) fprintf(stderr, "%s\n", (const char *)failure);
    return failure != NULL;
}

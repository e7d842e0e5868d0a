// The course of a load. draft.h has the design.
#include "draft.h"

static uint32_t limit(uint32_t given, uint32_t highest) {
    return given > 0 && given < highest ? given : highest;
}

static bool load(ws_draft *draft, const weft_scene_load_desc *desc, ws_bytes *file,
                 uint32_t *count) {
    ws_job *job = draft->job;
    if (!desc || (!desc->path && !desc->text))
        return ws_fail(job, WEFT_ERROR_ARGUMENT, "give a descriptor with a path or a text");
    if (!ws_types_list(job, &draft->types)) return false;
    if (desc->parent.id && !weft_alive(job->world, desc->parent))
        return ws_fail(job, WEFT_ERROR_HANDLE, "the parent is not alive");
    draft->parent = desc->parent;
    draft->max_entities = limit(desc->max_entities, WEFT_MAX_SCENE_ENTITIES);
    draft->max_bytes = limit(desc->max_bytes, WEFT_MAX_SCENE_BYTES);

    job->source = desc->path ? desc->path : "scene";
    bool parsed =
        desc->text ? ws_parse(job, desc->text, desc->size ? desc->size : strlen(desc->text))
                   : ws_read_file(job, desc->path, file) && ws_parse(job, file->data, file->size);
    if (!parsed || !ws_draft_tree(draft) || !ws_draft_entities(draft) || !ws_draft_globals(draft))
        return false;
    ws_job_release_host(job);
    return ws_draft_commit(draft, count);
}

weft_status weft_scene_load(weft_world *world, const weft_scene_load_desc *desc, uint32_t *count) {
    ws_job job;
    ws_draft draft = {&job};
    ws_bytes file = {0};
    if (count) *count = 0;
    if (ws_job_begin(&job, world, __func__)) load(&draft, desc, &file, count);
    ws_map *maps[] = {&draft.children, &draft.named, &draft.labels, &draft.copies, &draft.mirrors};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++) ws_map_free(maps[i]);
    ws_bytes_free(&job, &draft.nodes);
    ws_bytes_free(&job, &file);
    return ws_job_end(&job);
}

// Plays a list of packets into a client or a server.
#include "session.h"

#include "fuzz/fuzz.h"
#include "support/validate.h"

#include <string.h>

#include <xxhash.h>

enum { MOST_PACKETS = 32, CHURN_EVERY = 8, MAX_BYTES = 1 << 20, CHECKSUM = 4 };

void session_seal(uint8_t *packet, size_t size) {
    if (size < CHECKSUM) return;
    uint32_t sum = (uint32_t)XXH3_64bits(packet + CHECKSUM, size - CHECKSUM);
    memcpy(packet, &sum, sizeof sum);
}

// The copy is of the exact size, so that AddressSanitizer sees a read past its end.
static uint8_t *next_packet(const uint8_t **data, size_t *left, size_t *size) {
    *size = (*data)[0] | (size_t)(*data)[1] << 8;
    if (*size > *left - 2) *size = *left - 2;
    uint8_t *packet = malloc(*size + !*size);
    FUZZ_CHECK(packet);
    memcpy(packet, *data + 2, *size);
    session_seal(packet, *size);
    *data += 2 + *size;
    *left -= 2 + *size;
    return packet;
}

session_result session_into_client(const uint8_t *data, size_t left) {
    game *g = game_open(1);
    weft_net_client_desc desc = game_client(g, left % 2);
    desc.max_bytes = MAX_BYTES;
    weft_net_client *client = weft_net_client_create(g->world, &desc);
    FUZZ_CHECK(client);
    session_result result = {0};
    for (int n = 0; n < MOST_PACKETS && left >= 2; n++) {
        size_t size;
        uint8_t *packet = next_packet(&data, &left, &size);
        weft_net_info before = weft_net_client_inspect(client);
        uint64_t hash = weft_world_hash(g->world);
        int64_t bytes = g->heap.live_bytes;
        weft_status status = weft_net_client_receive(client, packet, size);
        free(packet);
        result.info = weft_net_client_inspect(client);
        FUZZ_CHECK(g->heap.live_bytes - bytes <= MAX_BYTES && weft_world_hash(g->world) == hash);
        FUZZ_CHECK(status != WEFT_ERROR_MEMORY && g->log.count == (status == WEFT_ERROR_SCHEMA));
        if (status == WEFT_ERROR_SCHEMA) break;
        result.refused += status != WEFT_OK;
        bool ignored = result.info.packets == before.packets && status != WEFT_OK;
        FUZZ_CHECK(!ignored ||
                   (result.info.entities == before.entities && result.info.tick == before.tick));
        FUZZ_CHECK(weft_net_client_update(client, 1.0f / 60) == WEFT_OK && g->log.count == 0);
        if (result.info.state == WEFT_NET_JOINED)
            FUZZ_CHECK(weft_world_inspect(g->world).entities == result.info.entities);
        FUZZ_CHECK(weft_net_client_packet(client).size <= 1200);
    }
    FUZZ_CHECK(!validate_world(g->world));
    result.heard = g->heard_count;
    weft_net_client_destroy(client);
    FUZZ_CHECK(game_close(g));
    return result;
}

session_server *session_server_open(void) {
    session_server *s = calloc(1, sizeof *s);
    FUZZ_CHECK(s);
    game *g = s->churn.game = game_open(1);
    s->churn.most_items = 40;
    weft_net_server_desc desc = game_server(g);
    desc.packet_size = 200;
    desc.past_ticks = 10;
    s->server = weft_net_server_create(g->world, &desc);
    s->hero = WEFT_CREATE(g->world, {g->position}, {g->glide});
    FUZZ_CHECK(weft_net_server_join(s->server, 0) == WEFT_OK &&
               weft_net_server_set_owned(s->server, 0, s->hero, true) == WEFT_OK &&
               weft_net_server_set_interest(s->server, 0, &(weft_net_interest){{50, 50}, 20}) ==
                   WEFT_OK);
    return s;
}

void session_server_tick(session_server *s) {
    game *g = s->churn.game;
    FUZZ_CHECK(game_tick(g->world, false, NULL) == WEFT_OK);
    weft_net_server_past(s->server, 0, s->hero, g->glide, &(Glide){0}, sizeof(Glide));
    if (weft_world_inspect(g->world).tick % CHURN_EVERY == 1) {
        churn_world(&s->churn, 30);
        game_place(g);
    }
    FUZZ_CHECK(weft_net_server_encode(s->server) == WEFT_OK);
}

void session_server_close(session_server *s) {
    weft_net_server_destroy(s->server);
    FUZZ_CHECK(game_close(s->churn.game));
    free(s);
}

session_result session_into_server(const uint8_t *data, size_t left) {
    session_server *s = session_server_open();
    game *g = s->churn.game;
    session_result result = {0};
    for (int n = 0; n < MOST_PACKETS && left >= 2; n++) {
        size_t size;
        uint8_t *packet = next_packet(&data, &left, &size);
        weft_net_info before = weft_net_server_inspect(s->server, 0);
        uint64_t hash = weft_world_hash(g->world), calls = g->heap.calls;
        weft_status status = weft_net_server_receive(s->server, 0, packet, size);
        free(packet);
        result.info = weft_net_server_inspect(s->server, 0);
        FUZZ_CHECK(g->log.count ==
                   (status == WEFT_ERROR_SCHEMA && before.state == WEFT_NET_JOINING));
        g->log.count = 0;
        if (status != WEFT_OK && status != WEFT_ERROR_SCHEMA) {
            FUZZ_CHECK((status == WEFT_ERROR_FORMAT || status == WEFT_ERROR_VERSION) &&
                       g->heap.calls == calls);
            FUZZ_CHECK(result.info.state == before.state &&
                       result.info.refused == ++result.refused);
        }
        FUZZ_CHECK(weft_world_hash(g->world) == hash);
        session_server_tick(s);
    }
    for (const heard *h = g->heard; h < g->heard + g->heard_count; h++) {
        if (h->channel.id != g->steers.id) continue;
        FUZZ_CHECK(h->target.id == s->hero.id);
        result.heard++;
    }
    FUZZ_CHECK(result.heard <= weft_world_inspect(g->world).tick + WEFT_NET_MAX_TICKS_APART);
    session_server_close(s);
    return result;
}

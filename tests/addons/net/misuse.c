// Wrong calls of the replication functions.
#include "pair.h"

TestSuite(misuse, WITH_PAIR, .timeout = 120);

static void refuse_rule(weft_net_rule rule, weft_status status, const char *text) {
    weft_net_rule rules[] = {{host->beacon}, rule};
    cr_assert(!weft_net_server_create(host->world, &(weft_net_server_desc){{rules, 2}}), "%s",
              text);
    cr_assert(test_log_take(&host->log, status, text));
}

#define BAD_RULE(status, text, ...)                                                                \
    refuse_rule((weft_net_rule){__VA_ARGS__}, WEFT_ERROR_##status, text)

static void init_nothing(void *value, void *user) {
    (void)value, (void)user;
}

Test(misuse, bad_rules_are_named) {
    const game *g = host;
    BAD_RULE(ARGUMENT, "rule 1 (unnamed) needs one of", 0);
    BAD_RULE(ARGUMENT, "needs one of", g->position, g->knows);
    BAD_RULE(ARGUMENT, "rule 1 (Beacon) repeats", g->beacon);
    BAD_RULE(HANDLE, "rule 1 (unnamed) names no component of this world", guest->position);
    weft_component undescribed = WEFT_COMPONENT(g->world, float);
    BAD_RULE(TYPE, "has a precision, but its type has no fields", undescribed, .precision = 1);
    BAD_RULE(TYPE, "is interpolated, but its type has no fields", undescribed, .interpolate = true);
    BAD_RULE(HANDLE, "no link", .link = guest->knows);
    BAD_RULE(TYPE, "give WEFT_PARENT", WEFT_CHILDREN);
    BAD_RULE(TYPE, "has hooks", WEFT_COMPONENT(g->world, int, .hooks.init = init_nothing));
    BAD_RULE(LIMIT, "WEFT_NET_MAX_WORDS",
             weft_component_add(g->world, &(weft_component_desc){"Big", 20000}));
    BAD_RULE(MISSING, "has no field z", g->position, .fields = {{"z"}});
    BAD_RULE(ARGUMENT, "repeats the field x", g->position, .fields = {{"x"}, {"x"}});
    BAD_RULE(ARGUMENT, "field_list", g->position, .field_count = 1);
    BAD_RULE(ARGUMENT, "finite precision", g->position, .precision = NAN);
    BAD_RULE(ARGUMENT, "finite precision", g->position, .fields = {{"x", -2}});
    BAD_RULE(TYPE, "no float: number", g->team, .fields = {{"number", 2}});
    BAD_RULE(TYPE, "cannot be interpolated", g->team, .interpolate = true);
    BAD_RULE(ARGUMENT, "cannot be interpolated", g->items, .interpolate = true);
    BAD_RULE(TYPE, "cannot have a singleton", g->items, .singleton = true);
    BAD_RULE(ARGUMENT, "cannot carry inputs", g->position, .input = true);
    BAD_RULE(ARGUMENT, "no audience", g->position, .to = 8);
    BAD_RULE(ARGUMENT, "needs a grid", g->position, .to = WEFT_NET_NEAR);
    BAD_RULE(ARGUMENT, "needs a `choose`", g->position, .to = WEFT_NET_CHOSEN);
    BAD_RULE(ARGUMENT, "has a place", .channel = g->news, .place = {"at[0]"});
    BAD_RULE(MISSING, "place at[2]", .channel = g->news, .to = WEFT_NET_NEAR, .place = {"at[2]"});
}

#define BAD_DESC(end, status, text, ...)                                                           \
    cr_assert(!weft_net_##end##_create(host->world, &(weft_net_##end##_desc){__VA_ARGS__}) &&      \
              test_log_take(&host->log, WEFT_ERROR_##status, text))

Test(misuse, bad_descriptors_are_named) {
    cr_assert(!weft_net_server_create(NULL, &server_desc) &&
              !weft_net_client_create(NULL, &client_desc));
    cr_assert(!weft_net_server_create(host->world, NULL) &&
              test_log_take(&host->log, WEFT_ERROR_ARGUMENT, "NULL"));
    cr_assert(!weft_net_client_create(host->world, NULL) &&
              test_log_take(&host->log, WEFT_ERROR_ARGUMENT, "NULL"));
    BAD_DESC(server, ARGUMENT, "packet_size", .packet_size = 127);
    BAD_DESC(server, LIMIT, "past_ticks", .past_ticks = 64);
    BAD_DESC(server, LIMIT, "WEFT_NET_MAX_RULES", {host->rules, 257});
    BAD_DESC(client, ARGUMENT, "rules is NULL", {NULL, 1});
    BAD_DESC(client, LIMIT, "delay_ticks", .delay_ticks = 64);
    BAD_DESC(client, TYPE, "no tag", .owned = host->position);
}

Test(misuse, null_is_refused_or_ignored) {
    weft_entity none = WEFT_NO_ENTITY;
    const weft_status statuses[] = {weft_net_server_join(NULL, 0),
                                    weft_net_server_leave(NULL, 0),
                                    weft_net_server_set_owned(NULL, 0, none, true),
                                    weft_net_server_set_interest(NULL, 0, NULL),
                                    weft_net_server_choose(NULL, 0, NULL, 0),
                                    weft_net_server_receive(NULL, 0, NULL, 0),
                                    weft_net_server_encode(NULL),
                                    weft_net_server_past(NULL, 0, none, host->position, NULL, 0),
                                    weft_net_client_receive(NULL, NULL, 0),
                                    weft_net_client_update(NULL, 0),
                                    weft_net_client_set_input(NULL, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        cr_assert_eq(statuses[i], WEFT_ERROR_ARGUMENT);
    cr_assert(!weft_net_server_packet(NULL, 0, 0).size && !weft_net_client_packet(NULL).size);
    cr_assert(!weft_net_server_inspect(NULL, 0).state && !weft_net_client_inspect(NULL).state);
    cr_assert(!weft_net_client_local(NULL, none).id && !weft_net_client_remote(NULL, none).id &&
              !weft_net_client_sent_at(NULL, none));
    weft_net_server_destroy(NULL);
    weft_net_client_destroy(NULL);
}

Test(misuse, bad_arguments_are_named) {
    client_desc.packet_size = WEFT_NET_MIN_PACKET;
    pair_connect();
    weft_entity e = spawn_at(0, 0), other = spawn_at(0, 0);
    Position at;
    REFUSED(host, weft_net_server_join(server, 0), STATE, "joined already");
    REFUSED(host, weft_net_server_join(server, WEFT_NET_MAX_CLIENTS), LIMIT,
            "WEFT_NET_MAX_CLIENTS");
    REFUSED(host, weft_net_server_leave(server, 5000), HANDLE, "client 5000 has not joined");
    REFUSED(host, weft_net_server_set_owned(server, 0, WEFT_NO_ENTITY, true), HANDLE, "not alive");
    REFUSED(host, weft_net_server_set_interest(server, 0, &(weft_net_interest){{NAN}}), ARGUMENT,
            "finite");
    REFUSED(host, weft_net_server_set_interest(server, 0, &(weft_net_interest){.budget = 1}),
            ARGUMENT, "budget");
    REFUSED(host, weft_net_server_choose(server, 0, &e, 1), STATE, "`choose` callback");
    REFUSED(host, weft_net_server_receive(server, 0, NULL, 9), ARGUMENT, "NULL");
    REFUSED(host, weft_net_server_past(server, 0, e, host->items, &at, 0), TYPE, "plain");
    REFUSED(host, weft_net_server_past(server, 0, e, host->position, &at, 1), TYPE,
            "8 bytes, not 1");
    REFUSED(guest, weft_net_client_receive(client, NULL, 9), ARGUMENT, "NULL");
    REFUSED(guest, weft_net_client_update(client, NAN), ARGUMENT, "dt");
    REFUSED(guest, weft_net_client_set_input(client, &(weft_message){guest->news}), ARGUMENT,
            "rule for inputs");
    REFUSED(guest, weft_net_client_set_input(client, &(weft_message){guest->steers, .size = 1}),
            TYPE, "not 1");
    OK(weft_net_server_set_owned(server, 0, e, true));
    OK(weft_net_server_set_owned(server, 0, other, true));
    pair_run(2);
    OK(weft_net_client_set_input(client, &(weft_message){guest->steers, .target = local(e)}));
    REFUSED(
        guest,
        weft_net_client_set_input(client, &(weft_message){guest->steers, .target = local(other)}),
        LIMIT, "packet_size");
}

static void encode_from_system(weft_batch *batch) {
    (void)batch;
    cr_assert_neq(weft_net_server_encode(server), WEFT_OK);
}

static void leave_from_callback(weft_net_server *from, uint32_t number, void *user) {
    (void)user;
    REFUSED(host, weft_net_server_leave(from, number), STATE, "own callback");
    weft_net_server_destroy(from);
    cr_assert(test_log_take(&host->log, WEFT_ERROR_STATE, "own callback"));
}

static void update_from_callback(weft_net_client *from, uint64_t tick, void *user) {
    (void)tick, (void)user;
    REFUSED(guest, weft_net_client_update(from, 0), STATE, "own update");
}

Test(misuse, calls_from_systems_and_callbacks_are_refused) {
    server_desc.choose = leave_from_callback;
    client_desc.give_inputs = update_from_callback;
    pair_connect();
    pair_run(3);
    cr_assert_gt(client_info().input_tick, 3);
    weft_system_add(host->world, &(weft_system_desc){"eager", .exclusive = encode_from_system});
    weft_step(host->world, 0);
    cr_assert(strstr(host->log.message, "weft_net_server_encode: call it between steps"));
    host->log.count = 0;
}

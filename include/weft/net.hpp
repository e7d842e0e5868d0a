// Replication for C++17: rules by type, and a server and a client that destroy themselves.
//
// Each call does what its counterpart in net.h does, under the same rules. A server or
// a client moves, and does not copy. It is null if creating it failed. Destroy it before its world.
#ifndef WEFT_NET_HPP
#define WEFT_NET_HPP

#include <weft/net.h>
#include <weft/weft.hpp>

#include <iterator>

namespace weft::detail {

inline weft_net_rule net_rule(weft_component component, weft_link link, weft_channel channel,
                              uint32_t to, double precision) {
    weft_net_rule rule{};
    rule.component = component;
    rule.link = link;
    rule.channel = channel;
    rule.to = to;
    rule.precision = precision;
    return rule;
}

template <class Desc, class Rules> Desc with_rules(Desc desc, const Rules &rules) {
    desc.schema.rules = std::data(rules);
    desc.schema.rule_count = static_cast<uint32_t>(std::size(rules));
    return desc;
}

} // namespace weft::detail

namespace weft::net {

// Rules. Set any other option, such as `fields`, on the one that is returned.

template <class T>
weft_net_rule component(world_ref &world, uint32_t to = WEFT_NET_EVERYONE, double precision = 0) {
    return detail::net_rule(world.id<T>(), {}, {}, to, precision);
}

template <class T>
weft_net_rule interpolated(world_ref &world, uint32_t to = WEFT_NET_EVERYONE,
                           double precision = 0) {
    weft_net_rule rule = component<T>(world, to, precision);
    rule.interpolate = true;
    return rule;
}

template <class T>
weft_net_rule link(world_ref &world, uint32_t to = WEFT_NET_EVERYONE, double precision = 0) {
    return detail::net_rule({}, world.link_id<T>(), {}, to, precision);
}

template <class T>
weft_net_rule channel(world_ref &world, uint32_t to = WEFT_NET_EVERYONE, double precision = 0) {
    return detail::net_rule({}, {}, world.channel_id<T>(), to, precision);
}

template <class T> weft_net_rule singleton(world_ref &world) {
    weft_net_rule rule = component<T>(world);
    rule.singleton = true;
    return rule;
}

template <class T> weft_net_rule input(world_ref &world) {
    weft_net_rule rule = channel<T>(world);
    rule.input = true;
    return rule;
}

class server : public detail::pointer_owner<weft_net_server, weft_net_server_destroy> {
  public:
    /// `rules` is an array or a vector of weft_net_rule, and takes the place of those in `desc`.
    template <class Rules>
    server(world_ref &world, const Rules &rules, weft_net_server_desc desc = {})
        : pointer_owner(create(world, detail::with_rules(desc, rules))), types_(world) {}

    weft_status join(uint32_t client) {
        return weft_net_server_join(get(), client);
    }
    weft_status leave(uint32_t client) {
        return weft_net_server_leave(get(), client);
    }
    weft_status set_owned(uint32_t client, entity e, bool owned) {
        return weft_net_server_set_owned(get(), client, e, owned);
    }
    weft_status set_interest(uint32_t client, const weft_net_interest &interest) {
        return weft_net_server_set_interest(get(), client, &interest);
    }
    weft_status receive(uint32_t client, const void *data, size_t size) {
        return weft_net_server_receive(get(), client, data, size);
    }
    weft_status encode() {
        return weft_net_server_encode(get());
    }

    /// Calls `send(const void *data, size_t size)` for each of the client's packets.
    template <class F> void each_packet(uint32_t client, F send) const {
        for (uint32_t index = 0;; index++) {
            weft_net_packet packet = weft_net_server_packet(get(), client, index);
            if (packet.size == 0) return;
            send(packet.data, packet.size);
        }
    }

    template <class T> weft_status past(uint32_t client, entity e, T &out) const {
        return weft_net_server_past(get(), client, e, types_.id<T>(), &out, sizeof(T));
    }
    weft_net_info inspect(uint32_t client) const {
        return weft_net_server_inspect(get(), client);
    }

  private:
    static weft_net_server *create(weft_world *world, const weft_net_server_desc &desc) {
        return weft_net_server_create(world, &desc);
    }

    detail::registry types_;
};

/// A `predict` callback for a game whose systems are in the fixed phases: it runs one tick.
inline weft_status run_tick(weft_world *world, bool /*resimulating*/, void * /*user*/) {
    weft_tick_desc desc{};
    desc.count = 1;
    return weft_tick(world, &desc);
}

class client {
  public:
    /// `rules` is as for a server.
    template <class Rules>
    client(world_ref &world, const Rules &rules, weft_net_client_desc desc = {})
        : state_(new (std::nothrow) state(world, detail::with_rules(desc, rules))) {
        if (!state_)
            detail::log_problem(world, WEFT_ERROR_MEMORY, "a client",
                                "could not be made: out of memory");
    }

    /// For the C API.
    operator weft_net_client *() const noexcept {
        return state_ ? state_->made.get() : nullptr;
    }

    weft_status receive(const void *data, size_t size) {
        return weft_net_client_receive(*this, data, size);
    }

    weft_status update(float dt) {
        return weft_net_client_update(*this, dt);
    }

    /// The same, with `give_inputs(uint64_t tick)` in place of the descriptor's callback.
    template <class F> weft_status update(float dt, F give_inputs) {
        if (!state_) return update(dt);
        auto call = [](weft_net_client *, uint64_t tick, void *user) noexcept {
            (*static_cast<F *>(user))(tick);
        };
        input_source before = std::exchange(state_->inputs, {call, &give_inputs});
        weft_status status = update(dt);
        state_->inputs = before;
        return status;
    }

    template <class T> weft_status set_input(const T &value, entity target) {
        weft_channel id = state_ ? state_->types.channel_id<T>() : weft_channel{};
        weft_message message = detail::message_of(id, value, target);
        return weft_net_client_set_input(*this, &message);
    }

    /// Calls `send(const void *data, size_t size)` with the packet to send now, if there is one.
    template <class F> void each_packet(F send) {
        weft_net_packet packet = weft_net_client_packet(*this);
        if (packet.size > 0) send(packet.data, packet.size);
    }

    entity local(entity remote) const {
        return weft_net_client_local(*this, remote);
    }
    entity remote(entity local) const {
        return weft_net_client_remote(*this, local);
    }
    uint64_t sent_at(entity local) const {
        return weft_net_client_sent_at(*this, local);
    }
    weft_net_info inspect() const {
        return weft_net_client_inspect(*this);
    }

  private:
    struct input_source {
        decltype(weft_net_client_desc::give_inputs) give;
        void *user;
    };

    /// The C client's `user`. It stays where it is when the client moves.
    struct state {
        state(world_ref &world, weft_net_client_desc desc)
            : types(world), given(desc), inputs{desc.give_inputs, desc.user} {
            desc.user = this;
            desc.give_inputs = give_inputs;
            if (desc.predict) desc.predict = predict;
            made.reset(weft_net_client_create(world, &desc));
        }

        static void give_inputs(weft_net_client *from, uint64_t tick, void *user) {
            input_source source = static_cast<state *>(user)->inputs;
            if (source.give) source.give(from, tick, source.user);
        }

        static weft_status predict(weft_world *world, bool resimulating, void *user) {
            const weft_net_client_desc &desc = static_cast<state *>(user)->given;
            return desc.predict(world, resimulating, desc.user);
        }

        detail::registry types;
        weft_net_client_desc given;
        input_source inputs;
        detail::owned_pointer<weft_net_client, weft_net_client_destroy> made;
    };

    std::unique_ptr<state> state_;
};

} // namespace weft::net

#endif

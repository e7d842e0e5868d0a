// The cases of mixed.h for a C++ peer whose changes wait in a plain queue.
//
// `Peer` has an `entity` type and these members, where `Part` is a component's type:
//
//   create(parts...)  destroy(entity)  destroy_all(entities)  alive(entity)  end_frame()
//   add(entity, part)  set(entity, part)  remove<Part>(entity)  get<Part>(entity)
//   each<Parts...>(function)   calls it with each entity that has them, and references to them
//   pack(entity)  unpack(id)   to and from 64 bits, of which zero is no live entity's
#ifndef BENCH_ECS_MIXED_QUEUED_HPP
#define BENCH_ECS_MIXED_QUEUED_HPP

#include "mixed.h"

#include <cstdlib>
#include <vector>

template <typename Peer> class queued_scene {
  public:
    static void *setup_empty(const bench_case *spec) {
        return new queued_scene(*spec);
    }

    static void *setup(const bench_case *spec) {
        void *state = setup_empty(spec);
        create(state);
        return state;
    }

    static void teardown(void *state) {
        delete &of(state);
    }

    static uint64_t checksum(void *state) {
        uint64_t sum = 0;
#define SUM(part)                                                                                  \
    of(state).peer.template each<const mixed_##part>([&](entity, const mixed_##part &value) {      \
        sum += mixed_sum(PART_##part, &value, sizeof value);                                       \
    });
        MIXED_PARTS(SUM)
        return sum;
    }

#define ARGUMENT(part) , mixed_new_##part(key)

    static void create(void *state) {
        queued_scene &s = of(state);
        for (const mixed_draw &draw : s.draws) {
            uint32_t key = draw.key;
#define CREATE(kind)                                                                               \
    case KIND_##kind: s.entities.push_back(make(s.peer MIXED_##kind(ARGUMENT))); break;
            switch (draw.kind) {
                MIXED_KINDS(CREATE)
            default: break;
            }
        }
    }

    static void clear(void *state) {
        of(state).peer.destroy_all(of(state).entities);
        of(state).entities.clear();
    }

    static void create_afresh(void *state) {
        clear(state);
        create(state);
    }

    /// Unless `Repeats`, no entity has a status yet, so none is looked for.
    template <bool Repeats> static void deferred(void *state) {
        queued_scene &s = of(state);
        for (const mixed_draw &draw : s.draws) {
            change &next = s.queue.emplace_back();
            next.on = s.entities[draw.entity];
            next.what = (draw.removes ? REMOVE : 0) + PART_burning + draw.status;
#define RECORD(part)                                                                               \
    case PART_##part: next.part = mixed_new_##part(draw.key); break;
            switch (next.what) {
                MIXED_STATUSES(RECORD)
            default: break;
            }
        }
        s.template play<Repeats>();
    }

    static void systems(void *state) {
        for (int frame = 0; frame < MIXED_FRAMES; frame++) {
#define RUN(name, writes, reads)                                                                   \
    of(state).peer.template each<mixed_##writes, const mixed_##reads>(                             \
        [](entity, mixed_##writes &written, const mixed_##reads &read) {                           \
            mixed_##name(&written, &read);                                                         \
        });
            MIXED_SYSTEMS(RUN)
        }
    }

    static void churn(void *state) {
        for (int frame = 0; frame < MIXED_FRAMES; frame++) of(state).churn_frame();
    }

  private:
    using entity = typename Peer::entity;

    enum : int { REMOVE = PART_COUNT, DESTROY = 2 * PART_COUNT, SPAWN };

    struct change {
        int what;  // a status to set, REMOVE plus one to remove, DESTROY or SPAWN
        entity on; // for a spawn, its target
        union {
#define MEMBER(part) mixed_##part part;
            MIXED_STATUSES(MEMBER)
            uint32_t key;
        };
    };

    Peer peer;
    std::vector<mixed_draw> draws;
    std::vector<entity> entities;
    std::vector<change> queue;
    std::vector<mixed_post> posts;
    mixed_roster roster;

    explicit queued_scene(const bench_case &spec)
        : posts(spec.n), roster{posts.data(), static_cast<uint32_t>(spec.n), 0, spec.seed} {
        mixed_draw *drawn = mixed_draws(&spec);
        draws.assign(drawn, drawn + spec.n);
        std::free(drawn);
    }

    static queued_scene &of(void *state) {
        return *static_cast<queued_scene *>(state);
    }

    template <typename... Parts> static entity make(Peer &in, const Parts &...parts) {
        return in.create(parts...);
    }

    change &record(int what, entity on) {
        queue.push_back({what, on, {}});
        return queue.back();
    }

    void spawn(uint32_t key, entity target) {
        peer.create(mixed_new_position(key), mixed_new_velocity(key), mixed_new_health(key),
                    mixed_target{Peer::pack(target)}, mixed_new_brain(key), mixed_new_sprite(key),
                    mixed_new_gear(key));
    }

    template <bool Repeats> void play() {
        for (const change &next : queue) {
            if (next.what != SPAWN && !peer.alive(next.on)) continue;
#define PLAY(part)                                                                                 \
    case PART_##part: Repeats ? peer.set(next.on, next.part) : peer.add(next.on, next.part);       \
        break;                                                                                     \
    case REMOVE + PART_##part: peer.template remove<mixed_##part>(next.on); break;
            switch (next.what) {
                MIXED_STATUSES(PLAY)
            case DESTROY: peer.destroy(next.on); break;
            default: spawn(next.key, next.on);
            }
        }
        queue.clear();
        peer.end_frame();
    }

    void churn_frame() {
        roster.frame++;
        peer.template each<mixed_position, const mixed_velocity, mixed_brain>(
            [&](entity unit, mixed_position &position, const mixed_velocity &velocity,
                mixed_brain &brain) {
                mixed_move(&position, &velocity);
                mixed_enlist(&roster, &brain, Peer::pack(unit));
            });
        peer.template each<mixed_burning>([&](entity unit, mixed_burning &burning) {
            if (--burning.left == 0) record(REMOVE + PART_burning, unit);
        });
        peer.template each<const mixed_position, mixed_velocity, const mixed_brain, mixed_target>(
            [&](entity unit, const mixed_position &position, mixed_velocity &velocity,
                const mixed_brain &brain, mixed_target &target) {
                entity other = Peer::unpack(target.entity);
                const mixed_position *aim =
                    peer.alive(other) ? &peer.template get<mixed_position>(other) : nullptr;
                mixed_action action =
                    mixed_act(&roster, &brain, &position, aim, &velocity, &target);
                if (action.deed == MIXED_NOTHING) return;
                if (action.deed == MIXED_SPAWN)
                    record(SPAWN, Peer::unpack(target.entity)).key = action.key;
                else if (action.deed == MIXED_DIE)
                    record(DESTROY, unit);
                else
                    record(PART_burning, action.on_target ? other : unit).burning = {
                        MIXED_STATUS_FRAMES};
            });
        play<true>();
    }
};

/// The trials of a queued_scene, as items of a list.
#define QUEUED_TRIALS(scene)                                                                       \
    QUEUED_TRIAL(scene, "create_mixed", setup_empty, scene::clear, create),                        \
        QUEUED_TRIAL(scene, "deferred_mixed", setup_empty, scene::create_afresh, deferred<false>), \
        QUEUED_TRIAL(scene, "deferred_wide", setup_empty, scene::create_afresh, deferred<false>),  \
        QUEUED_TRIAL(scene, "deferred_scattered", setup_empty, scene::create_afresh,               \
                     deferred<true>),                                                              \
        QUEUED_TRIAL(scene, "churn", setup, nullptr, churn),                                       \
        QUEUED_TRIAL(scene, "systems_mixed", setup, nullptr, systems)
#define QUEUED_TRIAL(scene, name, setup, prepare, run)                                             \
    { name, scene::setup, prepare, scene::run, scene::checksum, scene::teardown }

#endif

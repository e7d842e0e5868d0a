// A world, by type. Each call does what the C call of the same name does, under the same rules.
#ifndef WEFT_CPP_WORLD_HPP
#define WEFT_CPP_WORLD_HPP

#include <weft/accessor.h>
#include <weft/cpp/handles.hpp>

namespace weft {

/// A weft_accessor with its type. It lasts as long as the world.
template <class T> struct accessor {
    weft_accessor untyped;

    const T *peek(entity e) const {
        return static_cast<const T *>(weft_accessor_peek(&untyped, e));
    }
    T *edit(entity e) const {
        return static_cast<T *>(weft_accessor_edit(&untyped, e));
    }
};

/// The descriptor of a system in a phase, with any terms that its parameters cannot give.
template <class... Term> weft_system_desc in_phase(weft_phase phase, const Term &...terms) {
    static_assert(sizeof...(Term) <= WEFT_INLINE, "weft: give so many terms in a `term_list`");
    weft_system_desc desc{};
    desc.phase = phase;
    [[maybe_unused]] weft_term *next = desc.terms;
    ((*next++ = terms), ...);
    return desc;
}

class grid;

/// A world that something else owns. It holds tables of 4 KB, so pass it by reference.
class world_ref : public detail::registry {
  public:
    explicit world_ref(weft_world *world) noexcept : registry(world) {}
    world_ref(const world_ref &other) noexcept : registry(other) {}
    world_ref &operator=(const world_ref &) = delete;

    /// Registers a type under name_of<T>, with `T{}` as its default. An empty struct is a tag.
    template <class T> weft_component component() {
        return component<T>(no_options<T, weft_component_desc>());
    }
    template <class T> weft_component component(std::initializer_list<weft_field> fields) {
        return component<T>(with_fields<weft_component_desc>(fields));
    }

    /// With options. The type gives `name`, `size`, `align` and, if they are NULL, `defaults`.
    template <class T> weft_component component(weft_component_desc desc) {
        auto defaults = describe<T>(desc, desc.transient || desc.hooks.hash);
        if (!defaults) return {};
        if (!desc.defaults && desc.size) desc.defaults = defaults.get();
        return keep<T>(components_, weft_component_add(world_, &desc));
    }

    /// Registers a channel for messages of a type, in the same three ways. An empty struct is a
    /// signal.
    template <class T> weft_channel channel() {
        return channel<T>(no_options<T, weft_channel_desc>());
    }
    template <class T> weft_channel channel(std::initializer_list<weft_field> fields) {
        return channel<T>(with_fields<weft_channel_desc>(fields));
    }
    template <class T> weft_channel channel(weft_channel_desc desc) {
        if (!describe<T>(desc, desc.transient)) return {};
        return keep<T>(channels_, weft_channel_add(world_, &desc));
    }

    /// Registers a kind of link whose value is a type, in the same three ways. With an empty struct
    /// it has no value.
    template <class T> weft_link link() {
        return link<T>(no_options<T, weft_link_desc>());
    }
    template <class T> weft_link link(std::initializer_list<weft_field> fields) {
        return link<T>(with_fields<weft_link_desc>(fields));
    }
    template <class T> weft_link link(weft_link_desc desc) {
        auto defaults = describe<T>(desc, false);
        if (!defaults) return {};
        if (!desc.defaults && desc.size) desc.defaults = defaults.get();
        return keep<T>(links_, weft_link_add(world_, &desc));
    }

    /// `world.create(Position{1, 2}, Frozen{})`. Null on failure.
    template <class... T> entity create(const T &...values) {
        std::initializer_list<weft_value> list{detail::value_of(id<T>(), values)...};
        return weft_create(world_, list.begin(), sizeof...(T));
    }

    /// Creates `count` entities with the same values. `out` is null or has room for them.
    template <class... T> weft_status spawn(uint32_t count, entity *out, const T &...values) {
        return spawn_from({}, count, out, values...);
    }

    /// A copy of a prefab, in whose root `values` take the place of its own. Null on failure.
    template <class... T> entity instantiate(entity original, const T &...values) {
        entity copy{};
        if (!original.id)
            return refuse<entity>(WEFT_ERROR_HANDLE, "instantiate", "got a null entity");
        return spawn_from(original, 1, &copy, values...) == WEFT_OK ? copy : entity{};
    }

    weft_status destroy(entity e) {
        return weft_destroy(world_, e);
    }
    bool alive(entity e) const {
        return weft_alive(world_, e);
    }
    template <class T> bool has(entity e) const {
        return call_<T, weft_has>(*this, world_, e);
    }
    template <class T> weft_status add(entity e) {
        return call_<T, weft_add>(*this, world_, e);
    }
    template <class T> weft_status remove(entity e) {
        return call_<T, weft_remove>(*this, world_, e);
    }
    template <class T> weft_status set(entity e, const T &value) {
        return call_<T, weft_set>(*this, world_, e, detail::stored_data(value),
                                  detail::stored_size<T>());
    }
    template <class T> weft_status get(entity e, T &out) const {
        return call_<T, weft_get>(*this, world_, e, &out, sizeof(T));
    }

    /// Null if the entity is dead or lacks it. Good until the next structural change.
    template <class T> const T *peek(entity e) const {
        return static_cast<const T *>(call_<T, weft_peek>(*this, world_, e));
    }
    /// The same, marked as changed. It also expires at the next step or snapshot.
    template <class T> T *edit(entity e) {
        return static_cast<T *>(call_<T, weft_edit>(*this, world_, e));
    }

    /// The same two, inline and with the type looked up once, for loops over many entities.
    template <class T> weft::accessor<T> accessor() {
        return {weft_accessor_open(world_, id<T>(), detail::stored_size<T>())};
    }

    template <class T> weft_status enable(entity e, bool on) {
        return call_<T, weft_enable>(*this, world_, e, on);
    }
    template <class T> bool enabled(entity e) const {
        return call_<T, weft_enabled>(*this, world_, e);
    }
    weft_status set_parent(entity child, entity parent) {
        return weft_set_parent(world_, child, parent);
    }
    template <class T> weft_status set_singleton(const T &value) {
        return weft_singleton_set(world_, id<T>(), &value, sizeof(T));
    }
    template <class T> weft_status get_singleton(T &out) const {
        return weft_singleton_get(world_, id<T>(), &out, sizeof(T));
    }

    /// weft_set_link, weft_remove_link and weft_link_peek. A null target removes all.
    template <class T> weft_status set_link(entity source, entity target, const T &value = {}) {
        return weft_set_link(world_, source, link_id<T>(), target, detail::stored_data(value),
                             detail::stored_size<T>());
    }
    template <class T> weft_status remove_link(entity source, entity target = {}) {
        return weft_remove_link(world_, source, link_id<T>(), target);
    }
    template <class T> links<T> targets(entity e) const {
        return links<T>(weft_link_peek(world_, e, link_id<T>(), WEFT_TO_TARGETS));
    }
    template <class T> links<T> sources(entity e) const {
        return links<T>(weft_link_peek(world_, e, link_id<T>(), WEFT_TO_SOURCES));
    }

    /// Any thread may call this, though not while a channel is being added.
    template <class T> weft_status post(const T &value, entity target = {}) const {
        weft_message message = detail::message_of(channel_id<T>(), value, target);
        return weft_post(world_, &message);
    }
    template <class T> weft_status send(const T &value, entity target = {}) {
        weft_message message = detail::message_of(channel_id<T>(), value, target);
        return weft_send(world_, &message);
    }

    /// The world's own commands, which wait for `flush` or the next step.
    weft::commands commands() {
        return {weft_world_commands(world_), *this};
    }
    weft_status flush() {
        return weft_flush(world_);
    }

    /// weft_phase_add, for one that runs once in each step and for one that does in each tick.
    weft_phase phase(const char *name, weft_phase_desc desc = {}) {
        desc.name = name;
        return weft_phase_add(world_, &desc);
    }
    weft_phase fixed_phase(const char *name, weft_phase_desc desc = {}) {
        desc.fixed = true;
        return phase(name, desc);
    }

    /// Adds a system that calls `function` for each row, in parallel. Its parameters give the
    /// terms (see parameters.hpp), and any in `desc` come after those. The system keeps `function`
    /// until it is removed. An exception that leaves it ends the program. Null on failure.
    template <class F>
    weft_system system(const char *name, F function, weft_system_desc desc = {}) {
        static_assert(detail::signature_of<F>::is_const,
                      "weft: rows run in parallel, so the lambda cannot be mutable");
        return add_system<detail::in_each>(name, std::move(function), desc);
    }

    /// The same, called once in each run, with no rows.
    template <class F> weft_system once(const char *name, F function, weft_system_desc desc = {}) {
        return add_system<detail::in_once>(name, std::move(function), desc);
    }

    /// The same, alone on the stepping thread. It may take a `weft::world_ref &` and change it.
    template <class F>
    weft_system exclusive(const char *name, F function, weft_system_desc desc = {}) {
        return add_system<detail::in_exclusive>(name, std::move(function), desc);
    }

    /// Observes a plain or shared component with `(weft::world_ref &, weft::entity, const T &)`,
    /// under the rules of weft_observer_fn. The observer keeps `function` until it is removed.
    template <class T, class F> weft_observer on_add(F function) {
        return add_observer<T>(std::move(function), &weft_observer_desc::on_add);
    }
    template <class T, class F> weft_observer on_remove(F function) {
        return add_observer<T>(std::move(function), &weft_observer_desc::on_remove);
    }

    template <class... Term> [[nodiscard]] weft::query<Term...> query() {
        return {handles_, world_, create_query<typename weft::query<Term...>::terms>()};
    }

    /// A plain loop, as query::each, over a query made from the parameters for this one call.
    template <class F> weft_status each(F function) {
        using terms = typename detail::signature_of<F>::list;
        weft::query<> made(handles_, world_, create_query<terms>());
        return made ? detail::run_loop<terms>(world_, made, std::move(function))
                    : WEFT_ERROR_HANDLE;
    }

    weft_status step(float dt) {
        return weft_step(world_, dt);
    }
    /// Runs exactly `count` ticks of the fixed phases.
    weft_status tick(uint32_t count = 1) {
        weft_tick_desc desc{};
        desc.count = count;
        return weft_tick(world_, &desc);
    }
    weft_world_info inspect() const {
        return weft_world_inspect(world_);
    }
    uint64_t hash() {
        return weft_world_hash(world_);
    }

    /// A snapshot of the present state. Null on failure.
    [[nodiscard]] weft::snapshot snapshot() {
        weft::snapshot made(handles_, world_, weft_snapshot_create(world_));
        if (made && made.take() != WEFT_OK) return {};
        return made;
    }

    weft_status save(const char *path) {
        weft_save_desc desc{};
        desc.path = path;
        return weft_save(world_, &desc);
    }
    weft_status load(const char *path) {
        weft_load_desc desc{};
        desc.path = path;
        return weft_load(world_, &desc);
    }

  protected:
    static constexpr const char *no_memory = "could not be added: out of memory";

    detail::ring handles_;

  private:
    friend grid;
    template <class F> struct closure;

    template <class T, class Desc> static Desc no_options() {
        static_assert(!detail::has_padding<T>(),
                      "weft: this type has padding, whose stray bytes would be hashed: register it "
                      "with its members, as in ({WEFT_FIELD(T, x, WEFT_F32), ...})");
        return {};
    }

    template <class Desc> static Desc with_fields(std::initializer_list<weft_field> fields) {
        Desc desc{};
        desc.field_list = fields.begin();
        desc.field_count = static_cast<uint32_t>(fields.size());
        return desc;
    }

    /// Fills in what the type gives, and returns its default value. Null on failure.
    template <class T, class Desc>
    detail::value_bytes<T> describe(Desc &desc, bool padding_is_harmless) const {
        using result = detail::value_bytes<T>;
        if (desc.name && std::string_view(desc.name) != detail::facts_of<T>::name)
            return refuse<result>(WEFT_ERROR_ARGUMENT, desc.name,
                                  "is not its type's name: set that with weft::name_of");
        desc.name = detail::facts_of<T>::name;
        desc.size = detail::stored_size<T>();
        desc.align = desc.size ? alignof(T) : 0;
        bool all_hashed =
            desc.size && !padding_is_harmless && !desc.fields[0].name && !desc.field_count;
        if (detail::has_padding<T>() && all_hashed)
            return refuse<result>(
                WEFT_ERROR_ARGUMENT, desc.name,
                "has padding, whose stray bytes would be hashed: describe its fields");
        result value = detail::built_over<T>(0), other = detail::built_over<T>(0xff);
        if (!value || !other) return refuse<result>(WEFT_ERROR_MEMORY, desc.name, no_memory);
        if (all_hashed && memcmp(value->at, other->at, sizeof(T)) != 0)
            detail::log_problem(world_, WEFT_ERROR_ARGUMENT, desc.name,
                                "has bytes that its constructor leaves unset, and that will be "
                                "hashed: if they are padding, describe its fields");
        return value;
    }

    template <class... T>
    weft_status spawn_from(entity original, uint32_t count, entity *out, const T &...values) {
        std::initializer_list<weft_value> list{detail::value_of(id<T>(), values)...};
        weft_spawn_desc desc{};
        desc.count = count;
        desc.prefab = original;
        desc.with_list = list.begin();
        desc.with_count = sizeof...(T);
        return weft_spawn(world_, &desc, out);
    }

    template <class Terms> weft_query create_query() {
        weft_term terms[Terms::term_count + 1] = {};
        weft_query_desc desc{};
        desc.term_list = terms;
        desc.term_count = Terms::term_count;
        return Terms::write_terms(*this, terms) ? weft_query_create(world_, &desc) : weft_query{};
    }

    /// The terms are the parameters', then the `own_count` in `own`, and then the descriptor's.
    template <detail::place Place, class F>
    weft_system add_system(const char *name, F function, weft_system_desc desc,
                           const weft_term *own = nullptr, uint32_t own_count = 0);

    template <class T, class F>
    weft_observer add_observer(F function, weft_observer_fn *weft_observer_desc::*callback);

    /// Adds a system or an observer that owns `function`.
    template <class Handle, class Desc, class F>
    Handle add_closure(Handle (*call)(weft_world *, const Desc *), Desc &desc, const char *name,
                       F function) {
        auto *made = new (std::nothrow) closure<F>{*this, std::move(function)};
        if (!made) return refuse<Handle>(WEFT_ERROR_MEMORY, name, no_memory);
        desc.user = made;
        desc.release = [](void *user) { delete static_cast<closure<F> *>(user); };
        Handle added = call(world_, &desc);
        // Not before: the call is refused while other threads are running.
        if (added.id)
            made->world.handles_.join(handles_);
        else
            delete made;
        return added;
    }

    /// Moves the descriptor's own terms to the end of the `count` in `terms`, which become its
    /// list.
    static bool append_terms(weft_system_desc &desc, weft_term *terms, uint32_t count) {
        uint32_t more = desc.term_count;
        while (!desc.term_list && more < WEFT_INLINE && desc.terms[more].kind != WEFT_TERM_END)
            more++;
        if (more > WEFT_MAX_TERMS - count || (!desc.term_list && desc.term_count)) return false;
        for (uint32_t i = 0; i < more; i++)
            terms[count + i] =
                desc.term_list ? desc.term_list[i] : std::exchange(desc.terms[i], {});
        desc.term_list = terms;
        desc.term_count = count + more;
        return true;
    }
};

namespace detail {
template <> struct special<world_ref> : basic_binding<in_exclusive> {
    static world_ref *open(source from) {
        return static_cast<world_ref *>(from.types);
    }
    static world_ref &at(world_ref *world, uint32_t /*row*/) {
        return *world;
    }
};
} // namespace detail

/// A system's or an observer's `user`. It has its own world_ref, since the one that added it may
/// move or go.
template <class F> struct world_ref::closure {
    world_ref world;
    F function;

    template <class T>
    static void observe(weft_world * /*world*/, entity e, const void *value, void *user) noexcept {
        auto *self = static_cast<closure *>(user);
        if constexpr (std::is_empty_v<T>)
            self->function(self->world, e, T{});
        else
            self->function(self->world, e, *static_cast<const T *>(value));
    }

    template <detail::place Place> static void run(weft_batch *batch) noexcept {
        using list = typename detail::signature_of<F>::list;
        auto *self = static_cast<closure *>(batch->user);
        if constexpr (Place != detail::in_each) {
            list::call(self->function, batch, 1, &self->world);
        } else if constexpr (std::is_trivially_copy_constructible_v<F> && sizeof(F) <= 64) {
            const F copy = self->function; // no column can alias it, so captures stay in registers
            list::call(copy, batch, batch->count, &self->world);
        } else {
            list::call(self->function, batch, batch->count, &self->world);
        }
    }
};

template <detail::place Place, class F>
weft_system world_ref::add_system(const char *name, F function, weft_system_desc desc,
                                  const weft_term *own, uint32_t own_count) {
    using list = typename detail::signature_of<F>::list;
    static_assert(
        list::places & Place,
        "weft: a parameter does not suit this way of running. Rows need system(), writing "
        "a singleton or a lookup needs once(), and a world_ref needs exclusive()");
    if (desc.each || desc.once || desc.exclusive || desc.user || desc.release)
        return refuse<weft_system>(
            WEFT_ERROR_ARGUMENT, name,
            "is a lambda: leave each, once, exclusive, user and release null");
    if (Place == detail::in_each && desc.vectorised)
        return refuse<weft_system>(WEFT_ERROR_ARGUMENT, name,
                                   "takes one row at a time, so it cannot be vectorised");
    weft_term terms[WEFT_MAX_TERMS] = {};
    if (!list::write_terms(*this, terms)) return {};
    for (uint32_t i = 0; i < own_count; i++) terms[list::term_count + i] = own[i];
    if (!append_terms(desc, terms, list::term_count + own_count))
        return refuse<weft_system>(WEFT_ERROR_LIMIT, name,
                                   "has too many terms, or a term_count with no term_list");
    desc.name = name;
    if constexpr (Place == detail::in_each) desc.each = closure<F>::template run<Place>;
    if constexpr (Place == detail::in_once) desc.once = closure<F>::template run<Place>;
    if constexpr (Place == detail::in_exclusive) desc.exclusive = closure<F>::template run<Place>;
    return add_closure(weft_system_add, desc, name, std::move(function));
}

template <class T, class F>
weft_observer world_ref::add_observer(F function, weft_observer_fn *weft_observer_desc::*callback) {
    weft_observer_desc desc{};
    weft_component_desc observed;
    desc.component = id<T>();
    if (!desc.component.id || weft_component_inspect(world_, desc.component, &observed) != WEFT_OK)
        return {};
    if (observed.kind == WEFT_KIND_BUFFER)
        return refuse<weft_observer>(WEFT_ERROR_TYPE, observed.name,
                                     "is a buffer: observe it with weft_observer_add");
    desc.*callback = closure<F>::template observe<T>;
    return add_closure(weft_observer_add, desc, "an observer", std::move(function));
}

/// Creates a world, and destroys it. It moves, and does not copy. Null if creating it failed.
class world : public world_ref {
  public:
    world() noexcept : world_ref(weft_world_create(nullptr)) {}
    explicit world(const weft_world_desc &desc) noexcept : world_ref(weft_world_create(&desc)) {}
    world(world &&other) noexcept : world_ref(nullptr) {
        take(other);
    }
    world &operator=(world &&other) noexcept {
        if (this == &other) return *this;
        close();
        take(other);
        return *this;
    }
    ~world() {
        close();
    }

  private:
    void take(world &other) noexcept {
        registry &mine = *this, &theirs = other;
        mine = std::exchange(theirs, registry(nullptr));
        handles_.replace(other.handles_);
    }

    void close() noexcept {
        handles_.forget_world();
        weft_world_destroy(world_);
    }
};

} // namespace weft

#endif

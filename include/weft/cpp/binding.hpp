// Turns each parameter of a lambda into a term, and then into an argument for each row.
//
// A binding has `term(types)` if the parameter makes one, `open(source)`, which runs once for each
// batch, and `at(opened, row)`, which gives the argument.
#ifndef WEFT_CPP_BINDING_HPP
#define WEFT_CPP_BINDING_HPP

#include <weft/cpp/parameters.hpp>

#include <utility>

namespace weft::detail {

/// Where a parameter may stand.
enum place : unsigned {
    in_loop = 1,
    in_each = 2,
    in_once = 4,
    in_exclusive = 8,
    with_rows = in_loop | in_each,
    alone = in_once | in_exclusive,
    in_systems = in_each | alone,
    anywhere = in_loop | in_systems,
};

struct source {
    weft_batch *batch;
    uint32_t term;
    registry *types; // null in a plain loop

    template <class T> T *column() const {
        return static_cast<T *>(weft_batch_column(batch, term, sizeof(T), !std::is_const_v<T>));
    }
    template <class T> T *value() const {
        return static_cast<T *>(weft_batch_value(batch, term, sizeof(T), !std::is_const_v<T>));
    }
};

/// Unless a binding has its own `at`, every row gets what was opened.
template <unsigned Places, bool HasTerm = false> struct basic_binding {
    static constexpr unsigned places = Places;
    static constexpr bool has_term = HasTerm, writes = false;
    using key = void; // what a loop's parameter and its query's term must have in common

    template <class Opened> static Opened &at(Opened &opened, uint32_t /*row*/) {
        return opened;
    }
};

template <class T, unsigned Places, weft_term_kind Kind, uint32_t Flags = 0>
struct on_component : basic_binding<Places, true> {
    static constexpr bool writes = (Flags & WEFT_TERM_WRITES) != 0;

    static weft_term term(registry &types) {
        weft_term made{};
        made.kind = Kind;
        made.flags = Flags;
        made.component = types.id<std::remove_const_t<T>>();
        return made;
    }
};

template <class T, unsigned Places, weft_term_kind Kind>
struct on_channel : basic_binding<Places, true> {
    static weft_term term(registry &types) {
        weft_term made{};
        made.kind = Kind;
        made.channel = types.channel_id<T>();
        return made;
    }
};

template <class T> constexpr uint32_t access = std::is_const_v<T> ? 0 : uint32_t{WEFT_TERM_WRITES};
template <class T> constexpr unsigned shared_places = std::is_const_v<T> ? in_systems : alone;

/// The types of parameters.hpp, which may be taken by value or by reference.
template <class T> struct special { static constexpr unsigned places = 0; };

template <> struct special<entity> : basic_binding<with_rows> {
    static const entity *open(source from) {
        return from.batch->entities;
    }
    static const entity &at(const entity *entities, uint32_t row) {
        return entities[row];
    }
};

template <> struct special<weft_batch> : basic_binding<anywhere> {
    static weft_batch *open(source from) {
        return from.batch;
    }
    static weft_batch &at(weft_batch *batch, uint32_t /*row*/) {
        return *batch;
    }
};

template <> struct special<delta_time> : basic_binding<in_systems> {
    static delta_time open(source from) {
        return {from.batch->dt};
    }
};

template <> struct special<commands> : basic_binding<in_systems> {
    static commands open(source from) {
        return {from.batch->commands, *from.types};
    }
};

template <class T, class Argument, weft_term_kind Kind>
struct filter : on_component<T, with_rows, Kind> {
    using key = Argument;
    static Argument open(source /*from*/) {
        return {};
    }
};
template <class T> struct special<with<T>> : filter<T, with<T>, WEFT_TERM_WITH> {};
template <class T> struct special<without<T>> : filter<T, without<T>, WEFT_TERM_WITHOUT> {};

template <class T>
struct special<changed<T>> : on_component<T, in_each, WEFT_TERM_COLUMN, WEFT_TERM_CHANGED> {
    static const T *open(source from) {
        return from.column<const T>();
    }
    static changed<T> at(const T *column, uint32_t row) {
        return {{column + row}};
    }
};

template <class T> struct special<shared<T>> : on_component<T, with_rows, WEFT_TERM_COLUMN> {
    using key = shared<T>;
    static shared<T> open(source from) {
        return {{from.value<const T>()}};
    }
};

template <class T>
struct special<singleton<T>> : on_component<T, shared_places<T>, WEFT_TERM_SINGLETON, access<T>> {
    static singleton<T> open(source from) {
        return {{from.value<T>()}};
    }
};

template <class T> struct special<sum<T>> : on_component<T, in_each, WEFT_TERM_REDUCE> {
    static sum<T> open(source from) {
        return {{from.value<T>()}};
    }
};

template <class T>
struct special<lookup<T>> : on_component<T, shared_places<T>, WEFT_TERM_LOOKUP, access<T>> {
    static lookup<T> open(source from) {
        return {from.batch, from.term};
    }
};

template <class T> struct special<outbox<T>> : on_channel<T, in_systems, WEFT_TERM_POST> {
    static outbox<T> open(source from) {
        return {from.batch, from.term};
    }
};

template <class T> struct special<messages<T>> : on_channel<T, in_systems, WEFT_TERM_RECEIVE> {
    static messages<T> open(source from) {
        weft_messages list = weft_batch_messages(from.batch, from.term, stored_size<T>());
        return {{static_cast<const T *>(list.data), list.count}, list.targets};
    }
};

template <class T> struct special<inbox<T>> : on_channel<T, in_each, WEFT_TERM_INBOX> {
    static source open(source from) {
        return from;
    }
    static inbox<T> at(source from, uint32_t row) {
        weft_span list = weft_batch_span(from.batch, from.term, row, stored_size<T>());
        return {{static_cast<const T *>(list.data), list.count}};
    }
};

template <class T, class Argument, weft_term_kind Kind>
struct on_link : basic_binding<anywhere, true> {
    using key = Argument;
    static weft_term term(registry &types) {
        weft_term made{};
        made.kind = Kind;
        made.link = types.link_id<T>();
        return made;
    }
    static Argument open(source from) {
        return {{from.batch, from.term}};
    }
};
template <class T> struct special<targets<T>> : on_link<T, targets<T>, WEFT_TERM_TARGETS> {};
template <class T> struct special<sources<T>> : on_link<T, sources<T>, WEFT_TERM_SOURCES> {};

/// A component that has a value. What is left for this template is one taken by value.
template <class P> struct column : on_component<std::decay_t<P>, with_rows, WEFT_TERM_COLUMN> {
    static_assert(std::is_void_v<P>, "weft: take a component as `T &` or `const T &`: a write to "
                                     "a copy would be lost. For dt, take a weft::delta_time");
};

template <class T> struct column<T &> : on_component<T, with_rows, WEFT_TERM_COLUMN, access<T>> {
    using key = std::remove_const_t<T>;
    static T *open(source from) {
        return from.column<T>();
    }
    static T &at(T *values, uint32_t row) {
        return values[row];
    }
};

template <class T>
struct column<T *> : on_component<T, with_rows, WEFT_TERM_COLUMN, access<T> | WEFT_TERM_OPTIONAL> {
    static_assert(!std::is_empty_v<T>, "weft: a tag has no value to point at");
    using key = std::remove_const_t<T> *;
    static T *open(source from) {
        return from.column<T>();
    }
    static T *at(T *values, uint32_t row) {
        return values ? values + row : nullptr;
    }
};

template <class P, class T = std::decay_t<P>>
using binding = std::conditional_t<
    special<T>::places != 0, special<T>,
    std::conditional_t<std::is_empty_v<T>, filter<T, T, WEFT_TERM_WITH>, column<P>>>;

/// Visits the rows of a system's batch, which nothing can move.
struct fixed_rows {
    template <class Visit> static void each(uint32_t rows, Visit visit) {
        for (uint32_t row = 0; row < rows; row++) visit(row);
    }
};

/// A lambda's parameters, or a query's terms.
template <class... P> struct parameters {
    static constexpr unsigned places = (anywhere & ... & binding<P>::places);
    static constexpr uint32_t term_count = (0U + ... + uint32_t{binding<P>::has_term});
    static_assert(term_count <= WEFT_MAX_TERMS, "weft: more terms than WEFT_MAX_TERMS");

    /// Fills in `term_count` terms. False, with a message, if a type is not registered.
    static bool write_terms([[maybe_unused]] registry &types, [[maybe_unused]] weft_term *out) {
        return (write_term<binding<P>>(types, out) && ...);
    }

    /// Calls `function` for `rows` rows, when the batch's terms are those of `Terms`.
    template <class Terms = parameters, class F, class Rows = fixed_rows>
    static void call(F &function, weft_batch *batch, uint32_t rows, registry *types,
                     Rows way = {}) {
        open<Terms>(function, batch, rows, types, way, std::index_sequence_for<P...>{});
    }

    /// The position of the term that serves a loop's parameter.
    template <class Binding> static constexpr uint32_t term_serving() {
        constexpr bool serves[] = {
            (std::is_same_v<typename Binding::key, typename binding<P>::key> &&
             (binding<P>::writes || !Binding::writes))...,
            true};
        uint32_t term = 0;
        while (!serves[term]) term++;
        return term;
    }

  private:
    template <class Binding> static bool write_term(registry &types, weft_term *&out) {
        if constexpr (Binding::has_term) {
            const weft_term &term = *out++ = Binding::term(types);
            return term.component.id || term.channel.id || term.link.id;
        } else {
            return true;
        }
    }

    template <class Terms, class Binding, size_t Index> static constexpr uint32_t term_of() {
        if constexpr (std::is_same_v<Terms, parameters> || !Binding::has_term) {
            constexpr bool has_term[] = {binding<P>::has_term...};
            uint32_t term = 0;
            for (size_t i = 0; i != Index; i++) term += has_term[i];
            return term;
        } else {
            constexpr uint32_t term = Terms::template term_serving<Binding>();
            static_assert(term < Terms::term_count,
                          "weft: the query lacks this parameter's component, or only reads it");
            return term;
        }
    }

    template <class Terms, class F, class Rows, size_t... Index>
    static void open(F &function, [[maybe_unused]] weft_batch *batch, uint32_t rows,
                     [[maybe_unused]] registry *types, Rows way,
                     std::index_sequence<Index...> /*indices*/) {
        loop(
            function, rows, way,
            binding<P>::open(source{
                batch, std::integral_constant<uint32_t, term_of<Terms, binding<P>, Index>()>::value,
                types})...);
    }

    template <class F, class Rows, class... Opened>
    static void loop(F &function, uint32_t rows, Rows way, Opened... opened) {
        way.each(rows,
                 [&]([[maybe_unused]] uint32_t row) { function(binding<P>::at(opened, row)...); });
    }
};

template <bool Const, class... P> struct signature_with {
    static constexpr bool is_const = Const;
    using list = parameters<P...>;
};

/// The parameters of a lambda, a function object or a pointer to a function.
template <class F, class = void> struct signature_of : signature_with<true> {
    static_assert(std::is_void_v<F>, "weft: name the type of each parameter: `auto` gives no term");
};
template <class F>
struct signature_of<F, std::void_t<decltype(&F::operator())>>
    : signature_of<decltype(&F::operator())> {};
template <class R, class... P> struct signature_of<R (*)(P...)> : signature_with<true, P...> {};
template <class R, class... P>
struct signature_of<R (*)(P...) noexcept> : signature_with<true, P...> {};
template <class R, class C, class... P>
struct signature_of<R (C::*)(P...) const> : signature_with<true, P...> {};
template <class R, class C, class... P>
struct signature_of<R (C::*)(P...) const noexcept> : signature_with<true, P...> {};
template <class R, class C, class... P>
struct signature_of<R (C::*)(P...)> : signature_with<false, P...> {};
template <class R, class C, class... P>
struct signature_of<R (C::*)(P...) noexcept> : signature_with<false, P...> {};

} // namespace weft::detail

#endif

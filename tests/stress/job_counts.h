// Included before each file of a copy of the job system, so that it reports every atomic access,
// lock and signal to job_counts.c. The library itself holds no counter.
#ifndef TESTS_JOB_COUNTS_H
#define TESTS_JOB_COUNTS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/// Both return their first argument.
void *count_access(const volatile void *address, bool writes);
pthread_cond_t *count_signal(pthread_cond_t *condition);

#ifdef COUNT_ACCESSES

#define READS(p) ((__typeof__(p))count_access(p, false))
#define WRITES(p) ((__typeof__(p))count_access(p, true))

#define pthread_mutex_lock(mutex) pthread_mutex_lock(WRITES(mutex))
#define pthread_cond_signal(condition) pthread_cond_signal(count_signal(condition))

#undef atomic_load
#undef atomic_load_explicit
#undef atomic_store
#undef atomic_store_explicit
#undef atomic_exchange
#undef atomic_compare_exchange_strong
#undef atomic_compare_exchange_weak
#undef atomic_compare_exchange_weak_explicit
#undef atomic_fetch_add
#undef atomic_fetch_sub
#undef atomic_fetch_or
#undef atomic_fetch_and

#define ORDER __ATOMIC_SEQ_CST
#ifdef __clang__
#define atomic_load_explicit(p, order) __c11_atomic_load(READS(p), order)
#define atomic_store_explicit(p, v, order) __c11_atomic_store(WRITES(p), v, order)
#define atomic_exchange(p, v) __c11_atomic_exchange(WRITES(p), v, ORDER)
#define SWAP(p, old, v) __c11_atomic_compare_exchange_strong(WRITES(p), old, v, ORDER, ORDER)
#define FETCH(operation, p, v) __c11_atomic_fetch_##operation(WRITES(p), v, ORDER)
#else
#define atomic_load_explicit(p, order) __atomic_load_n(READS(p), order)
#define atomic_store_explicit(p, v, order) __atomic_store_n(WRITES(p), v, order)
#define atomic_exchange(p, v) __atomic_exchange_n(WRITES(p), v, ORDER)
#define SWAP(p, old, v) __atomic_compare_exchange_n(WRITES(p), old, v, false, ORDER, ORDER)
#define FETCH(operation, p, v) __atomic_fetch_##operation(WRITES(p), v, ORDER)
#endif

#define atomic_load(p) atomic_load_explicit(p, ORDER)
#define atomic_store(p, v) atomic_store_explicit(p, v, ORDER)
#define atomic_compare_exchange_strong(p, old, v) SWAP(p, old, v)
#define atomic_compare_exchange_weak(p, old, v) SWAP(p, old, v)
#define atomic_compare_exchange_weak_explicit(p, old, v, success, failure) SWAP(p, old, v)
#define atomic_fetch_add(p, v) FETCH(add, p, v)
#define atomic_fetch_sub(p, v) FETCH(sub, p, v)
#define atomic_fetch_or(p, v) FETCH(or, p, v)
#define atomic_fetch_and(p, v) FETCH(and, p, v)

#endif
#endif

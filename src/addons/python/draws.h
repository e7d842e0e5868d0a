// Random draws of every kind that the package offers, for kernels and for arrays alike.
#ifndef WP_DRAWS_H
#define WP_DRAWS_H

#include <weft/random.h>

/// Draws a double or a whole number. `whole` and `real` are the parameters that the kind has.
/// Returns NULL, or what is wrong with those.
const char *wp_draw_one(weft_random_key key, weft_random_kind kind, int64_t whole, double real,
                        double *out);

/// The same for each entity, with parameters of its own.
const char *wp_draw_each(weft_random_key key, weft_random_kind kind, const uint64_t *entities,
                         const int64_t *wholes, const double *reals, size_t count, double *out);

#endif

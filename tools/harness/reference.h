// The one naive reference for mmt4d, on logical indices.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "tools/harness/operand.h"

namespace harness {

// Writes valid random elements, blocks included, to the lhs and rhs that `p` describes.
void randomise_inputs(const iree_uk_mmt4d_params_t& p, Random& random);

// The values along K of one logical row of an lhs, or one logical column of an rhs.
std::vector<double> read_line(Element element, const void* buffer, const Layout& layout,
                              Index line);

// Why `got` is not a right value for old + a . b, clamped, in this type; or nothing if it is.
std::string judge_sum(uint32_t flags, const std::vector<double>& a, const std::vector<double>& b,
                      double old, double got, double floor = -HUGE_VAL, double ceiling = HUGE_VAL);

// Throws if `judge` faults one of `samples` random places in a matrix.
void spot_check(Index rows, Index columns, int samples,
                const std::function<std::string(Index, Index)>& judge);

// Checks `samples` random outputs of a finished call that did not accumulate. Throws if one is
// wrong.
void spot_check(const iree_uk_mmt4d_params_t& p, int samples);

}  // namespace harness

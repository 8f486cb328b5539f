// Plain matrices for the whole matmul, and the check of its result.
#pragma once

#include "tools/harness/reference.h"
#include "ukrt/matmul.h"

namespace harness {

// The type of the matmul's `a`, and how many addressable elements a column of its `b` has.
Element plain_lhs_of(uint32_t flags);
Index plain_depth_of(uint32_t flags, Index k);

// One product of a batch.
ukrt_matmul_params_t item_of(ukrt_matmul_params_t p, const ukrt_batch_t& batch, Index i);

// Writes valid random values, GGUF blocks included, to the a and b of `p`.
void randomise_inputs(const ukrt_matmul_params_t& p, Random& random);

// Why output (row, column) is wrong, or nothing. `old` is what it held before the call. Another
// library's result may also be off by `slack` times the sum of the products' sizes.
std::string judge_output(const ukrt_matmul_params_t& p, Index row, Index column, double old,
                         double slack = 0);

}  // namespace harness

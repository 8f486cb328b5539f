// The kernel table, and parameters for the usual layouts. Buffers are left null.
#pragma once

#include <string>
#include <vector>

#include "tools/harness/elements.h"

namespace harness {

std::vector<iree_uk_kernel_t> all_kernels();
std::vector<iree_uk_kernel_t> runnable_kernels();
// One kernel from each tier that this CPU can run, best first.
std::vector<iree_uk_kernel_t> runnable_tiers();
// As in "avx2_f32_8x8x1".
std::string name_of(const iree_uk_kernel_t& kernel);
std::string name_of(const iree_uk_tile_t& tile);

// The kernel that a call would run, and if asked, by which route.
iree_uk_kernel_t kernel_for(const iree_uk_mmt4d_params_t& p, int* route = nullptr);

// Throws unless `status` is 0.
void require(int status);

constexpr Index tiles_for(Index size, Index tile) { return (size + tile - 1) / tile; }

// m, n and k count tiles.
iree_uk_mmt4d_params_t dense_mmt4d(uint32_t flags, iree_uk_tile_t tile, Index m, Index n, Index k,
                                   const uint64_t* cpu_data = nullptr);
// Turn a dense operand into a row-major matrix, or each operand into a window of a larger buffer.
void make_lhs_row_major(iree_uk_mmt4d_params_t& p);
void make_out_row_major(iree_uk_mmt4d_params_t& p);
void make_windows(iree_uk_mmt4d_params_t& p);

// Between a row-major matrix and dense tiles of tile_rows x tile_columns of it.
iree_uk_pack_params_t dense_pack(uint32_t flags, Index rows, Index columns, Index tile_rows,
                                 Index tile_columns, const uint64_t* cpu_data = nullptr);
iree_uk_unpack_params_t inverse_of(const iree_uk_pack_params_t& p);

// The tile kernel that this CPU runs for a product of this type and size. A format that only the
// whole matmul takes has the tier and the tile width of Q4_0.
iree_uk_kernel_t best_kernel(uint32_t flags, Index m, Index n, Index k);

}  // namespace harness

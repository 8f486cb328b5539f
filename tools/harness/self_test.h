// What `ukrt check` and the test suite run on each row of the kernel table. Each returns a
// description of the first failure, or nothing.
#pragma once

#include <string>

#include "ukrt/ukernel.h"

namespace harness {

// The kernel, on each side of every block edge and in every layout that it takes in place.
std::string test_kernel(const iree_uk_kernel_t& kernel);

// Pack and unpack for the kernel's three tiles with every transpose, and fill, on its tier.
std::string test_moves(const iree_uk_kernel_t& kernel);

// For a kernel of one row, ukrt_matmul on its type and tier, at each edge of its strips and
// panels. Needs the hosted library.
std::string test_whole_matmuls(const iree_uk_kernel_t& kernel);

}  // namespace harness

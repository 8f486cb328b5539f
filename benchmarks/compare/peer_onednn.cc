#include <dnnl.hpp>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

// The primitive is made once, outside the timing, and called through the C API.
Work prepare(const ukrt_matmul_params_t& p, ukrt_batch_t batch) try {
  using Memory = dnnl::memory;
  const Type& type = type_of(p.flags);
  if (is_block_scaled(type) || type.lhs == Element::kF16 || type.lhs != type.rhs) return nullptr;
  const auto floats = type.lhs == Element::kF32 ? Memory::data_type::f32 : Memory::data_type::bf16;
  const auto in = is_float(type.lhs) ? floats : Memory::data_type::s8;
  const auto out = is_float(type.lhs) ? Memory::data_type::f32 : Memory::data_type::s32;
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(kEngine);
  // It has more kernels for matrices than for a batch of one.
  const auto sizes = [&](Index rows, Index columns) {
    return batch.count > 1 ? Memory::dims{batch.count, rows, columns} : Memory::dims{rows, columns};
  };
  const auto order = [&](bool by_rows) {
    using enum Memory::format_tag;
    return batch.count > 1 ? (by_rows ? abc : acb) : (by_rows ? ab : ba);
  };
  const Memory a({sizes(p.m, p.k), in, order(p.a.column_stride == 1)}, kEngine,
                 const_cast<void*>(p.a.data));
  Memory b({sizes(p.k, p.n), in, order(p.b.column_stride == 1)}, kEngine,
           const_cast<void*>(p.b.data));
  const Memory c({sizes(p.m, p.n), out, order(true)}, kEngine, p.out.data);
  const Memory::desc any_layout(sizes(p.k, p.n), in, Memory::format_tag::any);
  const dnnl::matmul::primitive_desc plan(
      kEngine, a.get_desc(), p.weights != nullptr ? any_layout : b.get_desc(), c.get_desc());
  const Pages storage = arena(p.weights != nullptr ? plan.weights_desc().get_size() : 0);
  if (p.weights != nullptr) {
    Memory packed(plan.weights_desc(), kEngine, storage.begin());
    dnnl::reorder(b, packed).execute(stream, b, packed);
    b = packed;
  }
  return repeated([a, b, c, stream, storage, product = dnnl::matmul(plan)] {
    const dnnl_exec_arg_t arguments[] = {
        {DNNL_ARG_SRC, a.get()}, {DNNL_ARG_WEIGHTS, b.get()}, {DNNL_ARG_DST, c.get()}};
    dnnl_primitive_execute(product.get(), stream.get(), 3, arguments);
  });
} catch (const dnnl::error&) {
  return nullptr;  // it has no kernel for this type on this CPU
}

const bool kRegistered = register_peer("oneDNN", prepare);

}  // namespace
}  // namespace compare

#include <dnnl.hpp>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

// The primitive is made once, outside the timing, and called through the C API.
Work prepare(const ukrt_matmul_params_t& p) try {
  using Memory = dnnl::memory;
  const Type& type = type_of(p.flags);
  if (is_block_scaled(type)) return nullptr;
  const auto floats = type.lhs == Element::kF32 ? Memory::data_type::f32 : Memory::data_type::bf16;
  const auto in = is_float(type.lhs) ? floats : Memory::data_type::s8;
  const auto out = is_float(type.lhs) ? Memory::data_type::f32 : Memory::data_type::s32;
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(kEngine);
  const Memory a({{p.m, p.k}, in, Memory::format_tag::ab}, kEngine, const_cast<void*>(p.a.data));
  const auto b_order = p.b.column_stride == 1 ? Memory::format_tag::ab : Memory::format_tag::ba;
  Memory b({{p.k, p.n}, in, b_order}, kEngine, const_cast<void*>(p.b.data));
  const Memory c({{p.m, p.n}, out, Memory::format_tag::ab}, kEngine, p.out.data);
  const Memory::desc any_layout({p.k, p.n}, in, Memory::format_tag::any);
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

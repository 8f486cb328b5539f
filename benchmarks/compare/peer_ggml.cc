#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>

#include <utility>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

// The CPU back end's buffer type that repacks weights, if it can multiply these; else the plain
// one.
ggml_backend_buffer_type_t weight_buffer_type(ggml_tensor* weights, const ggml_tensor* product) {
  ggml_backend_reg_t cpu = ggml_backend_cpu_reg();
  ggml_backend_dev_t device = ggml_backend_reg_dev_get(cpu, 0);
  const auto extra_types = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(cpu, "ggml_backend_dev_get_extra_bufts"));
  for (ggml_backend_buffer_type_t* type = extra_types(device); *type != nullptr; ++type) {
    weights->buffer = ggml_backend_buft_alloc_buffer(*type, 0);
    const bool supported = ggml_backend_dev_supports_op(device, product);
    ggml_backend_buffer_free(std::exchange(weights->buffer, nullptr));
    if (supported) return *type;
  }
  return ggml_backend_cpu_buffer_type();
}

// Its graph quantises the activations on each run, as ours does.
Work prepare(const ukrt_matmul_params_t& p, ukrt_batch_t batch) {
  const Type& type = type_of(p.flags);
  if (!is_block_scaled(type) || batch.count > 1 || p.a.column_stride != 1) return nullptr;
  auto format = static_cast<ggml_type>(type.flags - UKRT_MATMUL_TYPE_GGUF(0));
  if (type.rhs <= Element::kQ8Block)
    format = type.rhs == Element::kQ4Block ? GGML_TYPE_Q4_0 : GGML_TYPE_Q8_0;
  ggml_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  ggml_cpu_init();
  const std::shared_ptr<ggml_context> context(ggml_init({1 << 20, nullptr, true}), ggml_free);
  ggml_tensor* const weights = ggml_new_tensor_2d(context.get(), format, p.k, p.n);
  ggml_tensor* const a = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, p.k, p.m);
  ggml_tensor* const product = ggml_mul_mat(context.get(), weights, a);
  a->data = const_cast<void*>(p.a.data);
  product->data = p.out.data;
  const std::shared_ptr<ggml_backend_buffer> buffer(
      ggml_backend_buft_alloc_buffer(weight_buffer_type(weights, product), ggml_nbytes(weights)),
      ggml_backend_buffer_free);
  ggml_backend_tensor_alloc(buffer.get(), weights, ggml_backend_buffer_get_base(buffer.get()));
  ggml_backend_tensor_set(weights, p.b.data, 0, ggml_nbytes(weights));

  ggml_cgraph* const graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, product);
  ggml_threadpool_params one_thread = ggml_threadpool_params_default(1);
  const std::shared_ptr<ggml_threadpool> pool(ggml_threadpool_new(&one_thread),
                                              ggml_threadpool_free);
  const auto plan = std::make_shared<ggml_cplan>(ggml_graph_plan(graph, 1, pool.get()));
  const Pages scratch = arena(plan->work_size);
  plan->work_data = scratch.begin();
  return repeated(
      [context, buffer, pool, scratch, plan, graph] { ggml_graph_compute(graph, plan.get()); });
}

const bool kRegistered = register_peer("ggml", prepare);

}  // namespace
}  // namespace compare

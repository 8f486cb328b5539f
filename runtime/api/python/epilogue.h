// The keywords of ukrt.matmul that say what becomes of the sums.
#pragma once

#include <array>

#include "runtime/api/python/arrays.h"

namespace ukrt::python {

struct EpilogueArguments {
  nb::handle bias, scale, row_scale, a_zero_point, b_zero_point;
  nb::handle activation, clamp, out_scale, out_zero_point, out_dtype;
};

class Epilogue {
 public:
  // Fills in `p`, which has its sizes and flags. `own_out` is the output of its mmt4d type.
  Epilogue(const EpilogueArguments& given, Shape batch, Dtype own_out, std::optional<Dtype> wanted,
           ukrt_matmul_params_t& p);
  Epilogue(const Epilogue&) = delete;
  Epilogue& operator=(const Epilogue&) = delete;

  [[nodiscard]] bool varies_by_item() const { return per_item_count_ > 0; }
  // Points at the values for the batch's next `count` products.
  void take_items(Index count);

  Dtype out;
  std::array<Array, 5> arrays = {};  // that `p` points into

 private:
  enum class Along : uint8_t { kRows, kColumns };
  void add_term(Array values, const char* name, Along along, ukrt_values_t& to);
  void add_bias(nb::handle bias, bool in_floats);
  void set_output(const EpilogueArguments& given, bool in_floats, std::optional<Dtype> wanted);

  ukrt_matmul_params_t& p_;
  Shape batch_;
  bool integer_sums_;
  ukrt_epilogue_t fields_ = {};
  struct PerItem {
    ukrt_values_t* field;
    const char* next;
    Index size;
  } per_item_[5] = {};
  size_t array_count_ = 0, per_item_count_ = 0;
};

}  // namespace ukrt::python

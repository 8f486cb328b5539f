#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>

#include "tools/cli/commands.h"

std::array<cli::Index, 3> cli::parse_sizes(const std::string& text, Index largest) {
  std::array<Index, 3> sizes = {};
  const char* at = text.c_str();
  for (Index& size : sizes) {
    const auto [next, error] = std::from_chars(at, text.c_str() + text.size(), size);
    const bool ends_well = &size == &sizes.back() ? *next == '\0' : *next == 'x' || *next == 'X';
    if (error != std::errc() || !ends_well || size < 1 || size > largest) {
      throw std::invalid_argument("'" + text + "' is not three sizes from 1 to " +
                                  std::to_string(largest) + ", such as 16x16x2");
    }
    at = next + 1;
  }
  return sizes;
}

int main(int argc, char** argv) try {
  CLI::App app("Inspects, tests and times ukrt's kernels on this CPU.", "ukrt");
  app.set_version_flag("--version", UKRT_VERSION);
  app.require_subcommand(1);
  std::string types = "One of";
  for (const harness::Type& type : harness::matmul_types()) types += " " + std::string(type.name);

  bool list_kernels = false;
  CLI::App* const info =
      app.add_subcommand("info", "Show the CPU's features and the kernel that each type gets");
  info->add_flag("--kernels", list_kernels, "List every kernel that is built in");

  cli::BenchOptions bench_options;
  CLI::App* const bench =
      app.add_subcommand("bench", "Time and verify a product, by stages and whole");
  bench->add_option("type", bench_options.type, types)->required();
  bench->add_option("shape", bench_options.shape, "MxNxK, in elements")->required();
  bench->add_option("-t,--threads", bench_options.threads, "For the whole matmuls")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str();
  bench->add_option("--seconds", bench_options.seconds, "About how long to measure")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();

  CLI::App* const check = app.add_subcommand("check", "Test every kernel that this CPU can run");

  cli::ExplainOptions explain_options;
  CLI::App* const explain =
      app.add_subcommand("explain", "Say which kernel a call would get, and why not a faster one");
  explain->add_option("type", explain_options.type, types)->required();
  explain->add_option("tile", explain_options.tile, "M0xN0xK0")->required();
  for (const auto& [name, strides] : {std::pair{"--lhs-strides", &explain_options.lhs_strides},
                                      {"--rhs-strides", &explain_options.rhs_strides},
                                      {"--out-strides", &explain_options.out_strides}}) {
    explain->add_option(name, *strides, "Four, with commas; 0 means dense")
        ->expected(4)
        ->delimiter(',');
  }
  explain->add_flag("--round-each-step", explain_options.round_each_step,
                    "Round 16-bit outputs after each product");

  CLI11_PARSE(app, argc, argv);
  if (*info) return cli::info(list_kernels);
  if (*bench) return cli::bench(bench_options);
  return *check ? cli::check() : cli::explain(explain_options);
} catch (const std::bad_alloc&) {
  std::cerr << "ukrt: out of memory\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "ukrt: " << error.what() << "\n";
  return 1;
}

#pragma once

#include <string>
#include <string_view>

#include "keras_to_cpp/network_source.hpp"

// What stands around the network in a header, or in a whole program.

namespace keras_to_cpp {

using tenon::detail::keras::Blueprint;

inline std::string namespace_of(const Blueprint& network) { return identifier("keras", network.name); }

inline std::string banner(const Blueprint& network, const std::string& version) {
  return text("// The model \"", escaped(network.name), "\" of Keras ", escaped(version),
              ", as keras_to_cpp translates it.\n\n");
}

inline std::string network_source(const Blueprint& network) {
  return text("namespace ", namespace_of(network), " {\n\nusing namespace tenon;\n\n", "constexpr Input<",
              numbers(network.input), "> input;\n\n// clang-format off\n",
              definition("layers", network.parts),
              "// clang-format on\n\nconstexpr Sequential net{input, layers};\n\n}  // namespace ",
              namespace_of(network), '\n');
}

inline std::string header_source(const Blueprint& network, const std::string& version) {
  bool truncates = false;
  for_each_part(network.parts, [&](const Part& part) { truncates |= part.is({"Truncate"}); });
  return text(banner(network, version), "#pragma once\n\n",
              truncates ? "#include <tenon/layers/truncate.hpp>\n" : "", "#include <tenon/tenon.hpp>\n\n",
              network_source(network));
}

/// A C++ string literal, with every unusual byte in octal.
inline std::string string_literal(std::string_view value) {
  std::string result = "\"";
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    result += is_alphanumeric(c) || c == '_' ? std::string{c} : text('\\', byte / 64, byte / 8 % 8, byte % 8);
  }
  return result + '"';
}

inline std::string program_source(const Blueprint& network, const std::string& version,
                                  const std::string& up_to) {
  return text(banner(network, version), R"(#include <exception>
#include <iostream>
#include <tenon/cpu.hpp>
#include <tenon/data/arrays/npy.hpp>
#include <tenon/keras.hpp>

)",
              network_source(network), R"(
int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "Usage: " << argv[0] << " MODEL input.npy output.npy\n";
    return 2;
  }
  tenon::Model model{)",
              namespace_of(network), R"(::net, tenon::Cpu{}};
  tenon::load_keras(model, argv[1])",
              up_to.empty() ? "" : ", {.up_to = " + string_literal(up_to) + '}', R"();
  const auto predictions = model.predict(tenon::read_npy(argv[2]));
  const auto shape = predictions.shape();
  tenon::write_npy(argv[3], {predictions.values, {shape.begin(), shape.end()}});
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
)");
}

}  // namespace keras_to_cpp

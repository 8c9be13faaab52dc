#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/array_decoder.hpp"
#include "tenon/data/io/byte_stream.hpp"

namespace tenon::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Reads the few Python literals that an NPY header is made of.
class PythonLiterals {
 public:
  explicit PythonLiterals(std::string_view source) : rest_{source} {}

  TENON_COLD bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(token);
  }

  std::string_view string() {
    accept("u");  // Python 2.
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t size = rest_.find(quote);
    if (size == std::string_view::npos) refuse("a closing quote");
    const std::string_view content = rest_.substr(0, size);
    rest_.remove_prefix(size + 1);
    return content;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  std::size_t count() {
    accept("");
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) refuse("a size");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2.
    return value;
  }

  /// Whether another entry comes before `close`. A trailing comma is optional.
  bool has_entry(bool first, std::string_view close) {
    if (first || accept(",")) return !accept(close);
    expect(close);
    return false;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail("corrupt NPY header: expected ", expected, " at \"", rest_.substr(0, 20), '"');
  }

  std::string_view rest_;
};

[[noreturn]] inline void refuse_dtype(std::string_view description) {
  throw Unsupported{text("expected an array of bool, integers or floats, found ", description)};
}

/// Parses a type code without its byte order, such as "f8".
TENON_COLD inline DType parse_dtype(std::string_view code) {
  for (const std::string_view known :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
    if (code == known) return {.kind = code[0], .bytes = static_cast<std::size_t>(code[1] - '0')};
  }
  const auto family = [&]() -> std::string_view {
    switch (code.empty() ? '\0' : code[0]) {
      case 'O': return "an object";
      case 'V': return "a structured";
      case 'c': return "a complex";
      case 'S':
      case 'U': return "a string";
      case 'M':
      case 'm': return "a date or time";
      case 'f': return "an extended-precision";
      default: return "an unknown";
    }
  };
  refuse_dtype(text(family(), " dtype ('", code.substr(0, 20), "')"));
}

TENON_COLD inline ArrayHeader parse_npy_dictionary(std::string_view source) {
  constexpr std::size_t most_axes = 64;  // As in NumPy.
  PythonLiterals in{source};
  ArrayHeader header;
  unsigned seen = 0;
  in.expect("{");
  for (bool first = true; in.has_entry(first, "}"); first = false) {
    const std::string_view key = in.string();
    in.expect(":");
    if (key == "descr") {
      if (in.accept("[")) refuse_dtype("a structured dtype");
      std::string_view code = in.string();
      if (code.starts_with('<')) header.byte_order = std::endian::little;
      if (code.starts_with('>')) header.byte_order = std::endian::big;
      if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
      header.dtype = parse_dtype(code);
      seen |= 1U;
    } else if (key == "fortran_order") {
      header.fortran_order = in.boolean();
      seen |= 2U;
    } else if (key == "shape") {
      header.shape.clear();
      in.expect("(");
      while (in.has_entry(header.shape.empty(), ")")) header.shape.push_back(in.count());
      seen |= 4U;
    } else {
      fail("corrupt NPY header: unknown key '", key.substr(0, 20), "'");
    }
  }
  if (seen != 7) fail("corrupt NPY header: expected the keys 'descr', 'fortran_order' and 'shape'");
  if (header.shape.size() > most_axes) fail("corrupt NPY header: more than ", most_axes, " axes");
  return header;
}

TENON_COLD inline ArrayHeader read_npy_header(ByteStream& stream) {
  constexpr std::size_t longest = std::size_t{1} << 20;
  std::string magic(npy_magic.size(), '\0');
  stream.read(magic);
  if (magic.starts_with("PK")) fail("expected an NPY array, found a ZIP archive; read it with NpzReader");
  if (magic != npy_magic) fail("not an NPY array: it does not start with \\x93NUMPY");
  const int version = static_cast<unsigned char>(stream.read_text(2, "the header").front());
  if (version < 1 || version > 3) fail("expected NPY version 1, 2 or 3, found ", version);
  const std::size_t size = from_little_endian(stream.read_text(version == 1 ? 2 : 4, "the header"));
  if (size > longest) fail("corrupt NPY header: it claims ", size, " bytes, and the most is ", longest);
  return parse_npy_dictionary(stream.read_text(size, "the header"));
}

/// A version 1 header for values in C order and this machine's byte order.
TENON_COLD inline std::string npy_header(DType dtype, const Dims& shape) {
  const char native = std::endian::native == std::endian::little ? '<' : '>';
  std::string dictionary = text("{'descr': '", dtype.bytes == 1 ? '|' : native, dtype.kind, dtype.bytes,
                                "', 'fortran_order': False, 'shape': ", shape_text(shape), ", }");
  const std::size_t preamble = npy_magic.size() + 4;
  dictionary.append(63 - ((preamble + dictionary.size()) % 64), ' ').append("\n");  // Aligns the values.
  return text(npy_magic, '\1', '\0', to_little_endian(dictionary.size(), 2), dictionary);
}

}  // namespace tenon::detail

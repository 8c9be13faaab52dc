#include <string>

#include "fuzz.hpp"
#include "tenon/data/image/codecs/png.hpp"
#include "tenon/data/image/read.hpp"

using namespace tenon;

namespace {

/// Without right CRCs, no change to a PNG would get as far as its pixels.
std::string with_mended_crcs(std::string png) {
  for (detail::PngChunks chunks{png}; const auto chunk = chunks.next();) {
    const std::uint32_t crc = crc32_gzip_refl(0, detail::c_bytes(chunk->type.data()), 4 + chunk->data.size());
    for (std::size_t i = 0; i < chunk->crc.size(); ++i)
      png[chunk->crc.data() - png.data() + i] = static_cast<char>(crc >> (24 - (8 * i)));
  }
  return png;
}

void decode_every_way(std::string_view bytes) {
  attempt([&] { return decode_image(bytes, {.allow_damaged = true}, small_limits); });
  attempt([&] { return decode_image<std::uint16_t>(bytes, Channels::as_stored, small_limits); });
  attempt([&] { return decode_mask(bytes, small_limits); });
}

}  // namespace

void fuzz(std::string_view bytes) {
  decode_every_way(bytes);
  attempt([&] { decode_every_way(with_mended_crcs(std::string{bytes})); });
}

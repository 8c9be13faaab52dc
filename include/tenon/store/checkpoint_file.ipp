#pragma once

#include "tenon/store/checkpoint_file.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "tenon/core/context.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/io/zip.hpp"
#include "tenon/store/array_file.hpp"
#include "tenon/store/weights_format.hpp"

namespace tenon {
namespace detail {

inline constexpr std::int64_t checkpoint_version = 2;

/// Reads the member through, so that its CRC is checked before anything of the file is used.
TENON_LAZY TENON_COLD SavedArray checked_array(const ZipMember& member, const std::string& origin) {
  if (member.open()->skip(member.size) != member.size) fail("it is cut short");
  const auto stream = member.open();
  const ArrayHeader header = read_npy_header(*stream);
  const std::size_t size = element_count(header.shape) * header.dtype.bytes;
  stream->expect(size, "the array");
  if (header.byte_order != std::endian::native || header.fortran_order)
    fail("its values are in another order");
  return {header.dtype, header.shape, [member, origin]() -> SavedArray::Reader {
            const std::shared_ptr<ByteStream> again = member.open();
            located(origin, [&] { read_npy_header(*again); });
            return [again, origin](std::span<char> next) {
              located(origin, [&] { again->read_exactly(next, "the array"); });
            };
          }};
}

/// ZIP's checksums leave out the members' names, so a checkpoint lists them.
TENON_LAZY TENON_COLD std::string names_in(const Checkpoint& checkpoint) {
  std::string lines;
  for (const auto& [name, array] : checkpoint.arrays) lines += text(name, '\n');
  return lines;
}

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD void write_checkpoint(const std::filesystem::path& path, Checkpoint checkpoint) {
  std::int64_t version = detail::checkpoint_version;

  checkpoint.arrays[std::string{detail::weights_version_key}] = detail::weights_version_array();
  std::string names = detail::names_in(checkpoint);
  const Keeper format = Keeper::saving(checkpoint, "format");
  format("version", version);
  format("names", names);

  detail::write_saved_arrays(path, {checkpoint.arrays.begin(), checkpoint.arrays.end()});
}

TENON_LAZY_ENTRY TENON_COLD Checkpoint read_checkpoint(const std::filesystem::path& path) {
  const auto file = detail::open_file(path);
  Checkpoint checkpoint{.arrays = {}, .origin = path.string()};
  std::string place;
  try {
    const detail::ZipDirectory directory{file};
    for (std::size_t i = 0; i < directory.size(); ++i) {
      const detail::ZipMember member = directory.member(i);
      const std::string name = member.name.substr(0, member.name.rfind(".npy"));
      place = detail::text(", array '", name, '\'');
      checkpoint.arrays[name] = detail::checked_array(member, checkpoint.origin + place);
    }
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    throw Damaged{detail::text(checkpoint.origin, place, ": ", error.what())};
  }

  std::int64_t version = 0;
  std::string names;
  const Keeper format = Keeper::restoring(checkpoint, "format", false);
  format("version", version);
  if (version <= detail::checkpoint_version) format("names", names);
  if (version < 1 && names.empty())
    detail::fail(checkpoint.origin, ": not a Tenon checkpoint. For weights alone, use load_weights");
  if (version > detail::checkpoint_version) {
    detail::fail(checkpoint.origin, ": its checkpoint version is ", version,
                 ", and this release of Tenon reads up to version ", detail::checkpoint_version,
                 "; update Tenon to load it");
  }
  for (const char* key : {"format/version", "format/names"})
    checkpoint.arrays.erase(detail::text(Keeper::root, key));
  if (version < 1 || names != detail::names_in(checkpoint)) {
    throw Damaged{detail::text(checkpoint.origin, ": its arrays are not those that it lists")};
  }
  return checkpoint;
}

}  // namespace tenon

#pragma once

#include <cstdint>
#include <filesystem>

namespace tenon {

enum class FileFormat : std::uint8_t { npy, npz, idx, tfrecord, png, jpeg, table, bmp, gif, webp };

/// Tells a file's format by its content. The name counts only where the content is empty, text or damaged, so
/// that the right reader gets to say what is wrong.
FileFormat file_format(const std::filesystem::path& path);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/file_format.ipp"
#endif

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <iomanip>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/records/tfrecord_frame.hpp"
#include "tenon/store/log_file.hpp"

namespace tenon::detail {

/// A protocol buffer, built field by field: `Message{}.string(1, "tag").real32(2, 0.5F)`.
struct Message {
  std::string bytes;

  TENON_LAZY TENON_COLD Message& string(std::uint32_t field, std::string_view value) {
    protozero::pbf_writer{bytes}.add_bytes(field, value.data(), value.size());
    return *this;
  }
  TENON_LAZY Message& message(std::uint32_t field, const Message& inner) {
    return string(field, inner.bytes);
  }
  TENON_LAZY TENON_COLD Message& integer(std::uint32_t field, std::int64_t value) {
    protozero::pbf_writer{bytes}.add_int64(field, value);
    return *this;
  }
  TENON_LAZY TENON_COLD Message& real32(std::uint32_t field, float value) {
    protozero::pbf_writer{bytes}.add_float(field, value);
    return *this;
  }
  TENON_LAZY TENON_COLD Message& real64(std::uint32_t field, double value) {
    protozero::pbf_writer{bytes}.add_double(field, value);
    return *this;
  }
};

/// One of TensorBoard's runs. Each event goes straight to the file, so none is held in memory.
class EventFile {
 public:
  /// The fields of tensorflow/core/util/event.proto.
  enum Field : std::uint8_t {
    wall_time = 1,
    step = 2,
    file_version = 3,
    graph_def = 4,
    summary = 5,
    session_log = 7
  };

  /// TensorBoard forgets what earlier files say of `first_step` and later, which a resumed run does again.
  TENON_LAZY TENON_COLD EventFile(const std::filesystem::path& folder, std::int64_t first_step)
      : file_{folder / new_name()} {
    constexpr int status = 1;
    constexpr int start = 1;
    write(0, file_version, "brain.Event:2");
    write(first_step, session_log, Message{}.integer(status, start).bytes);
  }

  TENON_LAZY TENON_COLD void write(std::int64_t at_step, Field field, std::string_view content) {
    const std::string event =
        Message{}.real64(wall_time, now()).integer(step, at_step).string(field, content).bytes;
    file_.append(record_header(event.size()) + event + record_checksum(event));
  }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  /// TensorBoard reads a run's files in the order of their names.
  TENON_LAZY TENON_COLD static std::string new_name() {
    return text("events.out.tfevents.", std::fixed, std::setprecision(6), now(), ".tenon.", os::process_id());
  }

  LogFile file_;
};

}  // namespace tenon::detail

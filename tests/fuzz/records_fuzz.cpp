#include "fuzz.hpp"
#include "tenon/data/records/example.hpp"
#include "tenon/data/records/tfrecord.hpp"

using namespace tenon;

namespace {

void read_every_way(const Record& record) {
  const SequenceExample example{record};
  for (const std::string_view key : example.context.keys()) {
    attempt([&] { return example.context[key].as<int>(); });
    attempt([&] { return example.context[key].raw<std::uint16_t>({3}); });
  }
  for (const std::string_view key : example.sequences.keys()) {
    attempt([&] { return example.sequences[key].as<float>(); });
  }
}

}  // namespace

void fuzz(std::string_view bytes) {
  // Mutations cannot get past a CRC, so the first payload is also read without its frame.
  if (bytes.size() >= 16) attempt([&] { read_every_way(Record{bytes.substr(12, bytes.size() - 16)}); });
  attempt([&] {
    const TemporaryFile file{bytes};
    for (const Record& record : TfRecordReader{file.path, small_limits}) read_every_way(record);
  });
}

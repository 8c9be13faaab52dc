#include "tenon/data/records/tfrecord.hpp"

#include <cstdint>
#include <ranges>

#include "data/files.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/records/example.hpp"
#include "tenon/data/records/example_builder.hpp"
#include "tenon/data/records/tfrecord_frame.hpp"
#include "tenon/data/records/tfrecord_writer.hpp"

using namespace tenon;
using namespace files_test;
using namespace std::literals;

namespace {

using Payloads = std::vector<std::string>;

static_assert(std::ranges::input_range<TfRecordReader> && Resumable<TfRecordReader> && Traceable<Record>);

Payloads payloads(TfRecordReader reader) {
  Payloads all;
  for (const Record& record : reader) all.emplace_back(record.bytes());
  return all;
}

Payloads payloads(const Path& path) { return payloads(TfRecordReader{path}); }

Path write_records(const Path& path, const Payloads& all, Compression compression = Compression::none) {
  TfRecordWriter writer{path, compression};
  for (const std::string& payload : all) writer.write(payload);
  writer.commit();
  return path;
}

// A protocol buffer field that holds a string or a message.
std::string part(int number, const std::string& content) {
  return std::string{static_cast<char>((number << 3) | 2), static_cast<char>(content.size())} + content;
}

std::string entry(const std::string& key, const std::string& feature) {
  return part(1, part(1, key) + part(2, feature));
}

}  // namespace

TEST_CASE("tfrecord: TensorFlow's Examples, plain, GZIP and ZLIB") {
  for (const std::string& name :
       std::vector<std::string>{"examples.tfrecord", "examples_gzip.tfrecord", "examples_zlib.tfrecord"}) {
    int count = 0;
    for (const Record& record : TfRecordReader{fixture(name)}) {
      const Example example{record};
      CHECK(example.keys() == std::vector{"floats"sv, "image"sv, "integers"sv, "label"sv, "strings"sv});
      CHECK(example["label"].number<int>() == count++);
      CHECK(flat(example["integers"].as<std::int64_t>()) == std::vector<std::int64_t>{-1, (1LL << 53) + 1});
      CHECK(example["floats"].as<float>({2, 2})(0, 1) == -2);
      CHECK(example["strings"].byte_strings() == std::vector{""sv, "a\0b"sv});
      CHECK(flat(example["image"].raw<std::uint16_t>({3})) ==
            std::vector<std::uint16_t>{0x100, 0x302, 0x504});
      const auto pixels = example["image"].raw<std::uint8_t>({2, 3});
      CHECK(static_cast<const void*>(pixels.data()) == example["image"].bytes().data());
    }
    CHECK(count == 3);
  }
}

TEST_CASE("example: a feature that is not what was asked for names the file, record and key") {
  TfRecordReader reader{fixture("examples.tfrecord")};
  const Example example{*++reader.begin()};
  CHECK_REFUSED("examples.tfrecord, record 1: expected a feature named 'x', found 'floats', ", example["x"]);
  CHECK_REFUSED("record 1, feature 'label': expected bytes, found integers", example["label"].bytes());
  CHECK_REFUSED("expected numbers, found bytes", example["image"].as<float>());
  CHECK_REFUSED("expected 1 values, found 4", example["floats"].number<float>());
  CHECK_REFUSED("expected 1 byte string, found 2", example["strings"].bytes());
  CHECK_REFUSED("element 0 is 0.5, which int32", example["floats"].as<int>());
  CHECK_REFUSED("expected 12 bytes for uint8 (2, 2, 3), found 6",
                example["image"].raw<std::uint8_t>({2, 2, 3}));
  CHECK_REFUSED("not an Example", Example{Record{"\x0a\x7f"}});
}

TEST_CASE("example: every legal encoding") {
  const std::string unknown = "\x78\x01" + part(9, "other");
  const std::string mixed = part(3, "\x08\x01" + unknown + part(1, "\x02\x03")) + part(3, "\x08\x04");
  const std::string replaced = part(3, "\x08\x09") + part(2, "\x0d\0\0\0\x3f"s) + part(3, "\x08\x05");
  const Example example{Record{
      unknown + part(1, entry("mixed", part(1, "")) + entry("mixed", mixed + unknown)) +
      part(1, entry("float", part(2, "\x0d\0\0\0\x3f"s)) + entry("", "") + entry("replaced", replaced))}};
  CHECK(flat(example["mixed"].as<int>()) == std::vector{1, 2, 3, 4});
  CHECK(example["float"].number<float>() == 0.5F);
  CHECK(example["replaced"].number<int>() == 5);
  CHECK(example[""].kind() == FeatureKind::none);
  CHECK(example[""].size() == 0);
}

TEST_CASE("example: sequences are read, and never silently lost") {
  TfRecordReader reader{fixture("sequence.tfrecord")};
  const Record record = *reader.begin();
  const SequenceExample example{record};
  CHECK(example.context["id"].number<int>() == 7);
  CHECK(example.sequences["steps"].as<int>() == xt::xarray<int>{{0, 1, 2}, {3, 4, 5}});
  CHECK(flat(example.sequences["ragged"][1].as<int>()) == std::vector{2, 3});
  CHECK_REFUSED("found 2 in step 1", example.sequences["ragged"].as<int>());
  CHECK_REFUSED("found a SequenceExample with the sequences 'ragged', 'steps'", Example{record});
}

TEST_CASE("example: the builder's bytes are TensorFlow's") {
  const Folder folder;
  Payloads built;
  for (int n = 0; n < 3; ++n) {
    built.push_back(ExampleBuilder{}
                        .add("label", n)
                        .add("integers", std::vector<std::int64_t>{-1, (1LL << 53) + 1})
                        .add("floats", xt::xarray<double>{{0.5, -2}, {3, 4}})
                        .add("strings", Payloads{"", "a\0b"s})
                        .add("image", "\0\1\2\3\4\5"sv)
                        .bytes());
  }
  CHECK(content(write_records(folder / "a", built)) == content(fixture("examples.tfrecord")));
  const std::string sequence =
      ExampleBuilder{}
          .add("id", 7)
          .add_sequence("steps", std::vector<std::vector<float>>{{0, 1, 2}, {3, 4, 5}})
          .add_sequence("ragged", std::vector<std::vector<int>>{{1}, {2, 3}})
          .bytes();
  CHECK(payloads(fixture("sequence.tfrecord")) == Payloads{sequence});
  CHECK_REFUSED("feature 'a': it was added twice", ExampleBuilder{}.add("a", 1).add("a", "text"));
  CHECK_REFUSED("int64 cannot hold", ExampleBuilder{}.add("a", UINT64_MAX));
}

TEST_CASE("tfrecord: round trips") {
  const Folder folder;
  Payloads mixed{std::string(35'615, 'x'), ""};  // This first length starts as gzip does.
  for (std::uint64_t n = 0; n < 20; ++n) {
    const Random random{Seed{n}};
    std::string& payload = mixed.emplace_back(random.below(0, std::uint64_t{2} << n), '\0');
    for (std::size_t i = 0; i < payload.size(); ++i) payload[i] = static_cast<char>(random.below(i, 40));
  }
  mixed.emplace_back(0x88b1f, 'x');
  for (const Compression compression : {Compression::none, Compression::gzip, Compression::zlib}) {
    for (const Payloads& all : {mixed, Payloads{}, Payloads{mixed.back()}, Payloads(1000, "the same")}) {
      CHECK(payloads(write_records(folder / "a", all, compression)) == all);
    }
  }
}

TEST_CASE("tfrecord: concatenated gzip members") {
  const Folder folder;
  const std::string member = content(fixture("examples_gzip.tfrecord"));
  std::string joined;
  for (int n = 0; n < 2000; ++n) joined += member;
  CHECK(payloads(folder.write("a", joined)).size() == 6000);
}

TEST_CASE("tfrecord: damage is an error with the file, record and offset") {
  const Folder folder;
  const std::string whole = content(fixture("examples.tfrecord"));
  const std::size_t each = whole.size() / 3;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const std::string place =
        detail::text("a.rec, record ", at / each, " at offset ", at / each * each, ": ");
    std::string damaged = whole;
    damaged[at] ^= 1;
    CHECK_REFUSED((place + "corrupt").c_str(), payloads(folder.write("a.rec", damaged)));
    const Path cut = folder.write("a.rec", whole.substr(0, at));
    if (at % each == 0) {
      CHECK(payloads(cut).size() == at / each);
    } else {
      CHECK_REFUSED((place + "truncated").c_str(), payloads(cut));
    }
  }
  for (const std::string& name :
       std::vector<std::string>{"examples_gzip.tfrecord", "examples_zlib.tfrecord"}) {
    const std::string packed = content(fixture(name));
    for (std::size_t at = 1; at < packed.size(); ++at)
      CHECK_REFUSED("truncated", payloads(folder.write("a", packed.substr(0, at))));
  }
  CHECK_REFUSED("absent: cannot open", TfRecordReader{folder / "absent"});
}

TEST_CASE("tfrecord: lengths are checked before anything is allocated") {
  const Folder folder;
  const Path huge = folder.write("a", detail::record_header(std::uint64_t{1} << 50));
  CHECK_REFUSED("ReadLimits::record_bytes", payloads(huge));
  CHECK_REFUSED("truncated", payloads(TfRecordReader{huge, {.record_bytes = UINT64_MAX}}));
}

TEST_CASE("tfrecord: a pass resumes from any position") {
  const Payloads all = payloads(fixture("examples.tfrecord"));
  for (const std::string& name : std::vector<std::string>{"examples.tfrecord", "examples_gzip.tfrecord"}) {
    TfRecordReader reader{fixture(name)};
    auto next = all.begin();
    for (const Record& record : reader) {
      CHECK(record.bytes() == *next++);
      TfRecordReader resumed{fixture(name)};
      resumed.restore(reader.position());
      CHECK(payloads(resumed) == Payloads(next, all.end()));
      resumed.start_epoch(1);
      CHECK(payloads(resumed) == all);
    }
    reader.restore({9, 9999});
    CHECK_REFUSED("cannot resume", payloads(reader));
  }
}

TEST_CASE("tfrecord: a file that is not committed leaves the old one") {
  const Folder folder;
  const Path path = write_records(folder / "a", {"old"});
  TfRecordWriter{path}.write("new");
  CHECK(payloads(path) == Payloads{"old"});
}

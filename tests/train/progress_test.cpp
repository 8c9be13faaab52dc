#include "tenon/train/progress.hpp"

#include <doctest/doctest.h>

#include <sstream>

#include "tenon/core/system/machine.hpp"

namespace tenon::test {
namespace {

std::string shown_twice(bool terminal, bool finished) {
  std::ostringstream out;
  {
    detail::Progress progress{&out, "Epoch 1/1", 4, terminal};
    const Logs logs{{{"loss", 0.25}}};
    progress.show(1, 10, logs);
    progress.show(2, 20, logs);
    progress.end_training();
    if (finished) progress.finish(40, logs);
  }
  return out.str();
}

}  // namespace

TEST_CASE("progress in a log is whole lines without control codes") {
  const std::string log = shown_twice(false, true);
  CHECK_EQ(std::ranges::count(log, '\n'), 3);
  CHECK_EQ(log.find_first_of("\r\033\b"), std::string::npos);
  for (const char* piece : {"25%", "50%", " left", "samples/s", "loss 0.2500"})
    CHECK_NE(log.find(piece), log.npos);
}

TEST_CASE("progress on a terminal redraws one line, and ends it even if the epoch is cut short") {
  for (const bool finished : {true, false}) {
    const std::string screen = shown_twice(true, finished);
    CHECK_EQ(screen.find('\n'), screen.size() - 1);
    CHECK_NE(screen.find("[======      ]"), std::string::npos);
  }
}

TEST_CASE("durations, sizes and tiny losses are readable") {
  CHECK_EQ(detail::duration_text(4.21), "4.2s");
  CHECK_EQ(detail::duration_text(59.99), "1m00s");
  CHECK_EQ(detail::duration_text(7800), "2h10m");
  CHECK_EQ(detail::bytes_text(812), "812 B");
  CHECK_EQ(detail::bytes_text(3 << 19), "1.5 MiB");
  CHECK_EQ(detail::text(Logs{{{"loss", 2.5e-6}, {"accuracy", 1}}}), "loss 2.50e-06  accuracy 1.0000");
}

}  // namespace tenon::test

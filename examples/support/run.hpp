#pragma once

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "support/flags.hpp"
#include "support/ranks.hpp"
#include "tenon/callbacks/model_checkpoint.hpp"
#include "tenon/callbacks/profile.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/random.hpp"

/// The flags that all the training examples share.
struct Run {
  const char* name;
  int epochs;
  tenon::Seed seed{1};
  std::filesystem::path out{};
  bool resume = false;
  std::int64_t checkpoint_every = 0;
  bool profiles = false;

  /// Reads these flags and the program's own.
  TENON_COLD void parse(int argc, char** argv, const char* about, std::vector<Flag> flags) {
    flags.insert(
        flags.end(),
        {{"epochs", epochs, "Epochs to train for"},
         {"seed", seed.value, "Fixes every random choice"},
         {"out", out, "The folder for all that is written (default: a new one under runs/)"},
         {"resume", resume,
          "Continues from the newest checkpoint in --out, or from the last run under runs/"},
         {"checkpoint-every", checkpoint_every, "Steps between checkpoints, besides one after each epoch"},
         {"profile", profiles, "Times each layer in the first epoch"}});
    parse_flags(argc, argv, about, flags);
  }

  /// Chooses and makes `out`. An earlier run is refused here, before any of its files could be replaced.
  TENON_COLD void make_folder(bool trains = true) {
    if (!is_first_rank()) return;
    if (out.empty()) {
      const auto numbered = [&](int n) { return std::string{"runs/"} + name + '-' + std::to_string(n); };
      int unused = 1;
      while (std::filesystem::exists(numbered(unused))) ++unused;
      out = numbered(resume && unused > 1 ? unused - 1 : unused);
      std::cout << "Writing to " << out.string() << '\n';
    }
    const std::filesystem::path earlier = checkpoints().folder;
    if (trains && !resume && exists(earlier) && !is_empty(earlier)) {
      throw tenon::Error{earlier.string() +
                         " holds the checkpoints of an earlier run. Add --resume, or choose another --out"};
    }
    create_directories(out);
  }

  /// A callback that saves the whole run after each epoch, and on Ctrl-C.
  [[nodiscard]] tenon::ModelCheckpoint checkpoints() const {
    return {
        .folder = out / "checkpoints", .resume = resume, .every_steps = checkpoint_every, .on_signal = true};
  }

  /// A callback that says where each layer ran, and whether the data kept up.
  [[nodiscard]] tenon::Profile profile() const { return {.steps = profiles ? 20 : 0}; }
};

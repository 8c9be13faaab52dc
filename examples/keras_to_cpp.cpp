// Prints the Tenon network that equals a saved Keras model.

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

#include "keras_to_cpp/program_source.hpp"
#include "support/flags.hpp"
#include "tenon/core/context.hpp"
#include "tenon/interop/keras/import/saved_model.hpp"

using namespace tenon::detail;

namespace {

/// "224,224,3"
keras::Sizes parse_shape(const std::string& given) {
  const keras::Json list = keras::Json::parse('[' + given + ']', nullptr, false);
  if (!list.is_array() || !std::ranges::all_of(list, &keras::Json::is_number_unsigned))
    fail("--input takes one sample's shape, such as 224,224,3, not '", given, "'");
  return list.get<keras::Sizes>();
}

/// Initializers matter only if there are no weights to start from.
void check_trains_alike(const keras::Blueprint& network, bool has_weights) {
  std::string lost;
  keras::for_each_part(network.parts, [&](const keras::Part& part) {
    const std::string settings = keras_to_cpp::joined(
        {keras_to_cpp::joined(part.dropped), has_weights ? "" : keras_to_cpp::joined(part.initializers)});
    if (!settings.empty()) lost += text("\n  the layer ", keras::shown(part.name), ": ", settings);
  });
  if (lost.empty()) return;
  fail("the network would predict as in Keras, but train without these settings:", lost,
       "\nTo only predict, or to train without them, add --drop-training-settings");
}

}  // namespace

int main(int argc, char** argv) try {
  bool whole_program = false;
  bool drops_settings = false;
  std::string input;
  std::string up_to;
  std::vector<std::string> paths;
  parse_flags(
      argc, argv,
      "Takes one MODEL (a .keras or .h5 file, or model.to_json()) and prints a header with its Tenon "
      "network.",
      {{"main", whole_program, "Prints a whole program instead, run as: program MODEL input.npy output.npy"},
       {"drop-training-settings", drops_settings,
        "Leaves out what matters only in training and has no equal, such as recurrent_dropout"},
       {"input", input, "One sample's shape, such as 224,224,3, in place of the model's own"},
       {"up-to", up_to, "The name of the last layer to translate"}},
      &paths);
  if (paths.size() != 1) {
    std::cerr << "error: expected one MODEL. Try " << argv[0] << " --help\n";
    return 2;
  }

  const keras::ImportedModel model =
      keras::import_model(paths[0], parse_shape(input), up_to, "Give it as in --input 224,224,3");
  std::cout << located(paths[0], [&] {
    if (!whole_program && !drops_settings) check_trains_alike(model.network, model.has_weights);
    return whole_program ? keras_to_cpp::program_source(model.network, model.version, up_to)
                         : keras_to_cpp::header_source(model.network, model.version);
  });
  if (!std::cout.flush()) fail("cannot write the source: ", std::generic_category().message(errno));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}

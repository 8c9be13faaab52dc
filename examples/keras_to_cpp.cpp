// Prints the Tenon network that equals a saved Keras model.

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "keras_to_cpp/program_source.hpp"
#include "support/flags.hpp"
#include "tenon/interop/keras/addresses.hpp"
#include "tenon/interop/keras/import_model.hpp"

using namespace tenon::detail;

namespace {

/// "224,224,3"
keras::Sizes parse_shape(const std::string& given) {
  const keras::Json list = keras::Json::parse('[' + given + ']', nullptr, false);
  if (!list.is_array() || !std::ranges::all_of(list, &keras::Json::is_number_unsigned))
    fail("--input takes one sample's shape, such as 224,224,3, not '", given, "'");
  return list.get<keras::Sizes>();
}

keras::Blueprint translate(const keras::File& file, keras::Sizes input, const std::string& up_to) {
  if (file.model.is_null())
    fail("it holds only weights. Save the whole model, with model.save, or give the file of model.to_json()");
  if (input.empty()) input = keras::reading_json([&] { return keras::stated_input(file.model); });
  if (keras::reading_json([&] { return keras::is_model(file.model.at("class_name")); }) &&
      (input.empty() || std::ranges::count(input, 0) > 0)) {
    fail(
        "the model leaves its input's shape open, and Tenon needs all of it. Give it as in --input "
        "224,224,3");
  }
  keras::Blueprint network = keras::ModelImporter::run(file.model, file.version, input, up_to);
  if (file.weights) keras::addresses_in(file, network, up_to.empty());
  return network;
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

  const keras::Sizes shape = parse_shape(input);
  const SharedFile source = open_file(paths[0]);
  std::cout << located(source->name(), [&] {
    const keras::File file{source, {}};
    const keras::Blueprint network = translate(file, shape, up_to);
    if (!whole_program && !drops_settings) check_trains_alike(network, file.weights.has_value());
    return whole_program ? keras_to_cpp::program_source(network, file.version, up_to)
                         : keras_to_cpp::header_source(network, file.version);
  });
  if (!std::cout.flush()) fail("cannot write the source: ", system_message());
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}

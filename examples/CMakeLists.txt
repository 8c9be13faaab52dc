find_package(nlohmann_json REQUIRED)

add_custom_target(examples)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  tenon_add_program(${name} ${source} LINK nlohmann_json::nlohmann_json)
  add_dependencies(examples ${name})
  list(APPEND programs ${name})
endforeach()

target_link_libraries(keras_to_cpp PRIVATE tenon::keras)
target_link_libraries(fine_tune PRIVATE tenon::keras)
# It needs a model from Keras, so it is built only on request, or with the target `examples`.
set_target_properties(fine_tune PROPERTIES EXCLUDE_FROM_ALL ON)
# These run for less time than they would take to optimise fully.
target_compile_options(keras_to_cpp PRIVATE -O0)
target_compile_options(custom_loop PRIVATE -O1)
target_compile_options(inspect PRIVATE -O1)
list(REMOVE_ITEM programs keras_to_cpp custom_loop inspect)
tenon_share_header(program_header ${programs})

# Built only on request, or with the target `examples`.
if(MPI_CXX_FOUND)
  foreach(name mnist_cnn inception_resnet_v2)
    tenon_add_program(${name}_mpi EXCLUDE_FROM_ALL ${name}.cpp LINK tenon::mpi)
    target_compile_definitions(${name}_mpi PRIVATE TENON_EXAMPLE_MPI)
    add_dependencies(examples ${name}_mpi)
  endforeach()
endif()

# The build folder has another name, because the program takes this one.
add_subdirectory(doctor doctor_parts)

if(TARGET tenon::cuda)
  add_subdirectory(gpu_to_cpu)
  # The same sources for a GPU, built only on request or by `./dev gpu`.
  foreach(name mnist_cnn cnn_lstm segnet inception_resnet_v2)
    file(CONFIGURE OUTPUT ${name}.cu CONTENT "#include \"${name}.cpp\"\n")
    tenon_add_program(${name}_cuda EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu LINK tenon::cuda)
  endforeach()
endif()

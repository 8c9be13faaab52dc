# main.cpp gets no -march, so that it can speak even on a processor that the rest was not built for.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" flags)
if(TENON_ARCH)
  string(APPEND flags " -march=${TENON_ARCH}")
endif()
add_library(doctor_main OBJECT main.cpp)
target_compile_features(doctor_main PRIVATE cxx_std_20)
set_property(TARGET doctor_main PROPERTY COMPILE_DEFINITIONS "TENON_BUILD_FLAGS=R\"flags(${flags})flags\"")

add_library(doctor_cpu OBJECT cpu.cpp)
target_link_libraries(doctor_cpu PRIVATE tenon::data)
tenon_use_precompiled(doctor_cpu)
tenon_share_header(program_header doctor_cpu)

if(TARGET tenon::cuda)
  # nvcc's -O is for host code only, which here runs for less time than it would take to optimise fully.
  string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  tenon_add_program(doctor gpus.cu LINK doctor_main doctor_cpu tenon::cuda)
else()
  tenon_add_program(doctor no_cuda.cpp LINK doctor_main doctor_cpu)
endif()
set_target_properties(doctor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_dependencies(examples doctor)

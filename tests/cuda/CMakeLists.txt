set(TENON_EMULATION off CACHE STRING "Which CUDA tests also run on an emulator: off, usual or full")
if(NOT TENON_EMULATION MATCHES "^(off|usual|full)$")
  message(FATAL_ERROR "TENON_EMULATION must be off, usual or full, not '${TENON_EMULATION}'.")
endif()

# The suite that all backends share, as one source for each folder, so that the headers are read only once.
set(suite "")
foreach(folder backend callbacks compose layers losses optimizers predict support train)
  file(GLOB sources CONFIGURE_DEPENDS ../${folder}/*.cpp)
  set(includes "")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} shared REGEX "support/backend.hpp")
    if(shared)
      string(APPEND includes "#include \"${source}\"\n")
    elseif(folder STREQUAL "support")
      list(APPEND suite ${source})
    endif()
  endforeach()
  if(includes)
    file(CONFIGURE OUTPUT ${folder}.cu CONTENT "@includes@" @ONLY)
    list(APPEND suite ${CMAKE_CURRENT_BINARY_DIR}/${folder}.cu)
  endif()
endforeach()
set(suite_of_primitives ${CMAKE_CURRENT_BINARY_DIR}/backend.cu)

if(NOT TENON_EMULATION STREQUAL off)
  add_subdirectory(../emulator ../emulator)
endif()

if(NOT TARGET tenon::cuda)
  tenon_skip_test(cuda "needs nvcc")
  return()
endif()

# The tests' host code, most of which is Reference, would take longer to optimise than to run. nvcc's own
# -O is for host code only, and overrides any -Xcompiler.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# Built only by `./dev gpu`.
tenon_add_program(cuda_suite_tests EXCLUDE_FROM_ALL ${suite} LINK tenon::cuda test_main)
target_compile_definitions(cuda_suite_tests PRIVATE TENON_TEST_BACKEND="cuda/backend.cuh")

# So that nvcc still compiles every layer's, loss's and optimizer's kernels: only to PTX, in a fraction of the
# time, and for the architecture with the most code.
list(FILTER suite INCLUDE REGEX "\\.cu$")
list(REMOVE_ITEM suite ${suite_of_primitives})
add_library(cuda_suite_kernels OBJECT ${suite})
set_target_properties(cuda_suite_kernels PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
target_include_directories(cuda_suite_kernels PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(cuda_suite_kernels PRIVATE tenon::cuda tenon::data test_support)
tenon_use_precompiled(cuda_suite_kernels)
target_compile_definitions(cuda_suite_kernels PRIVATE TENON_TEST_BACKEND="cuda/backend.cuh")
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(cuda_suite_kernels PRIVATE --Ofast-compile=max)
endif()

tenon_add_tests(cuda_kernel_tests kernels_test.cu LINK tenon::cuda)

if(TARGET tenon::dependency::NCCL)
  tenon_add_tests(cuda_nccl_tests nccl_test.cu LINK tenon::cuda tenon::dependency::NCCL)
else()
  tenon_skip_test(unit/cuda_nccl_tests "needs NCCL")
endif()

tenon_add_program(cuda_device_tests device_test.cu LINK tenon::cuda test_main)
target_compile_options(cuda_device_tests PRIVATE -UTENON_CUDNN)
add_test(NAME cuda/device COMMAND cuda_device_tests --test-suite-exclude=alone)
foreach(case memory fault checked_fault)
  add_test(NAME cuda/${case} COMMAND cuda_device_tests --test-case=${case})
endforeach()
set_tests_properties(cuda/device cuda/memory cuda/fault cuda/checked_fault PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(cuda/memory PROPERTIES RUN_SERIAL ON)

# The same with cuDNN, built only by `./dev gpu`.
tenon_add_program(cuda_cudnn_tests EXCLUDE_FROM_ALL device_test.cu LINK tenon::cuda test_main)

tenon_add_program(cuda_probe probe.cu LINK tenon::cuda)
set_target_properties(cuda_probe PROPERTIES CUDA_ARCHITECTURES 75-real)
set(absent "no NVIDIA driver was found|no GPU was found")
add_test(NAME cuda/no_device COMMAND cuda_probe)
set_tests_properties(cuda/no_device PROPERTIES
  ENVIRONMENT CUDA_VISIBLE_DEVICES=-1 PASS_REGULAR_EXPRESSION "(${absent}).*never runs on the CPU")
add_test(NAME cuda/wrong_architecture COMMAND cuda_probe)
set_tests_properties(cuda/wrong_architecture PROPERTIES
  SKIP_REGULAR_EXPRESSION "${absent}|\\(compute capability 7\\.5" PASS_REGULAR_EXPRESSION "Rebuild with -arch=sm_")

add_custom_target(cuda_tests DEPENDS cuda_suite_tests cuda_kernel_tests cuda_device_tests cuda_probe)

# The ways to link tenon::precompiled. They share one compilation of the program that learns.

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)

add_library(learn OBJECT ../train.cpp)
target_compile_definitions(learn PRIVATE main=learn)
target_link_libraries(learn PRIVATE tenon::precompiled)

foreach(kind STATIC SHARED)
  foreach(scope PUBLIC PRIVATE)
    add_library(${kind}_${scope} ${kind} $<TARGET_OBJECTS:learn>)
    target_link_libraries(${kind}_${scope} ${scope} tenon::precompiled)
    add_executable(through_${kind}_${scope} call.cpp)
    target_link_libraries(through_${kind}_${scope} PRIVATE ${kind}_${scope})
  endforeach()
endforeach()

add_executable(through_all call.cpp)
target_link_libraries(through_all PRIVATE STATIC_PRIVATE STATIC_PUBLIC SHARED_PRIVATE SHARED_PUBLIC tenon::precompiled)

if(DEFINED ENV{CUDACXX})
  enable_language(CUDA)
  file(CONFIGURE OUTPUT call.cu CONTENT
       "#ifndef TENON_PRECOMPILED\n#error nvcc does not see TENON_PRECOMPILED\n#endif\n#include \"call.cpp\"\n")
  add_executable(through_nvcc ${CMAKE_CURRENT_BINARY_DIR}/call.cu $<TARGET_OBJECTS:learn>)
  target_include_directories(through_nvcc PRIVATE .)
  target_link_libraries(through_nvcc PRIVATE tenon::precompiled)
endif()

# Flags that only one target has.
foreach(macro _GLIBCXX_DEBUG _GLIBCXX_USE_CXX11_ABI=0 XTENSOR_USE_XSIMD)
  string(MAKE_C_IDENTIFIER with_${macro} name)
  add_executable(${name} EXCLUDE_FROM_ALL call.cpp $<TARGET_OBJECTS:learn>)
  target_compile_definitions(${name} PRIVATE ${macro})
  target_link_libraries(${name} PRIVATE tenon::precompiled)
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
endforeach()

add_executable(with_another_arch EXCLUDE_FROM_ALL ../train.cpp)
target_compile_options(with_another_arch PRIVATE -march=native)
target_link_libraries(with_another_arch PRIVATE tenon::precompiled)

find_package(benchmark REQUIRED)

# add_benchmark(name sources... [LINK targets...]): a program that is built only on request.
function(add_benchmark name)
  tenon_add_program(${name} EXCLUDE_FROM_ALL ${ARGN})
  # These two bring flags of their own.
  if(NOT ARGN MATCHES "tenon::(cuda|mpi)")
    tenon_share_header(program_header ${name})
  endif()
endfunction()

add_executable(ceiling peers/ceiling.cpp)
target_link_libraries(ceiling PRIVATE tenon::tenon)
target_compile_options(ceiling PRIVATE -ffp-contract=fast)

add_custom_target(benchmarks DEPENDS ceiling)
# peers/compare.py times the examples' compile commands, which need it.
add_dependencies(benchmarks program_header)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The same networks as the examples, so the tests need not build them again.
if(sources)
  add_benchmark(workloads ${sources} LINK benchmark::benchmark_main)
  add_dependencies(benchmarks workloads)
endif()

# Slower still to compile, so only `./dev bench NAME` builds these.
foreach(name networks growth)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_benchmark(${name} ${sources} LINK benchmark::benchmark_main)
endforeach()
add_benchmark(read_tables read_tables/read_tables.cpp)
add_subdirectory(operations)

if(MPI_CXX_FOUND)
  add_benchmark(scaling mpi/scaling.cpp LINK tenon::mpi benchmark::benchmark)
endif()

if(TARGET tenon::cuda)
  file(GLOB sources CONFIGURE_DEPENDS cuda/*.cu)
  add_benchmark(cuda_workloads ${sources} LINK tenon::cuda benchmark::benchmark_main)
endif()

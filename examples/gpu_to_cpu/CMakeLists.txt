# Built only on request, with the target `examples`, or by `./dev gpu`.
tenon_add_program(gpu_to_cpu EXCLUDE_FROM_ALL main.cpp train.cu LINK tenon::cuda)
add_dependencies(examples gpu_to_cpu)

#include "tenon/mpi/batch_source.ipp"
#include "tenon/mpi/process_group.ipp"

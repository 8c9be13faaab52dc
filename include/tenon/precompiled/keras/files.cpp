#include "tenon/interop/keras/description.ipp"
#include "tenon/interop/keras/import/saved_model.ipp"
#include "tenon/interop/keras/load.ipp"
#include "tenon/interop/keras/save.ipp"

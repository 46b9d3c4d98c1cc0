#include "names.h"
#include "tensorflow/core/framework/op.h"

#if WITH_BOUND
REGISTER_OP(BOUND_NAME).Input("x: float").Output("y: float");
#endif

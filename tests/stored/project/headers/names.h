#define BOUND_NAME "Bound"

"""Lists the headers that every build of an op library has, and that need not be given."""

import re

FOREIGN = ("tensorflow", "tsl", "xla", "absl", "Eigen", "unsupported", "third_party", "google")
"""The folders of TensorFlow's headers and of those that it brings along."""

VENDORED = (
    "3rdparty",
    "boost",
    "deps",
    "extern",
    "external",
    "third-party",
    "thirdparty",
    "vendor",
)
"""The usual names of the folders in which a project keeps other libraries."""

FRAGMENTS = (".inc", ".def")
"""The endings of the files that are included for their code, such as a list of ops."""

INSTALLATION_MARK = "tensorflow/core/framework/op_def.pb.h"
"""A generated header, which an installed TensorFlow has and a project's own tree lacks."""

_C = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal
    stdalign stdarg stdbool stddef stdint stdio stdlib string tgmath time uchar wchar wctype"""
_CPP = """algorithm any array atomic bitset charconv chrono codecvt complex condition_variable deque
    exception execution filesystem forward_list fstream functional future initializer_list iomanip
    ios iosfwd iostream istream iterator limits list locale map memory memory_resource mutex new
    numeric optional ostream queue random ratio regex scoped_allocator set shared_mutex sstream
    stack stdexcept streambuf string string_view system_error thread tuple type_traits typeindex
    typeinfo unordered_map unordered_set utility valarray variant vector version"""
_POSIX = "dlfcn.h fcntl.h pthread.h sys/stat.h sys/time.h sys/types.h unistd.h"
STANDARD = frozenset(
    [*_CPP.split(), *_POSIX.split()]
    + [name for each in _C.split() for name in (f"{each}.h", f"c{each}")]
)
"""The standard headers of C++17, and the commonest of POSIX."""

_TENSORFLOW = {
    "c": "ops",
    "core/framework": """common_shape_fns op op_def_builder op_kernel register_types resource_mgr
        shape_inference tensor tensor_shape tensor_types types""",
    "core/lib/core": "errors status stringpiece",
    "core/lib/strings": "strcat",
    "core/platform": "errors logging macros status strcat stringpiece tstring types",
    "core/util": "mirror_pad_mode padding tensor_format",
    "lite/kernels/shim": "op_kernel tf_op_shim",
}
REPLACED = tuple(
    f"tensorflow/{folder}/{name}.h"
    for folder, names in _TENSORFLOW.items()
    for name in names.split()
)
"""The prelude stands in for these, wherever a copy lies. Every release of TensorFlow has them."""

_ENDINGS = tuple(f"/{name}" for name in REPLACED)

ALWAYS_THERE = STANDARD | {
    *REPLACED,
    "tensorflow/core/public/version.h",
    "absl/strings/str_cat.h",
    "absl/strings/string_view.h",
}

BROUGHT_ALONG = re.compile(r"(.*/)?(absl|Eigen|google/protobuf)/.*")
"""Matches the libraries that come with TensorFlow. They define no ops, and take seconds to read."""


def is_replaced(path: str) -> bool:
    return f"/{path}".endswith(_ENDINGS)


def is_of_tensorflow(name: str) -> bool:
    return name.partition("/")[0] in FOREIGN

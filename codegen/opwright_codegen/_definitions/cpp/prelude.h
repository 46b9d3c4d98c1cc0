// Read before each source, in place of the headers of TensorFlow and of the standard library.
// It declares just enough for a block that registers an op to parse. Nothing is ever compiled.

using size_t = decltype(sizeof 0);
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;

// A function here that has no body joins its arguments, or its object, into one string.
namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::size_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;

struct string_view {
  constexpr string_view(const char*) {}
  constexpr const char* data() const;
};
struct string {
  string();
  string(const char*);
  explicit string(string_view);
  operator string_view() const;
  const char* c_str() const;
  const char* data() const;
};
string operator+(const string&, const string&);
template <class T> string to_string(T);

template <class T> struct initializer_list { const T* items; size_t count; };
template <class T> struct vector { vector(); vector(initializer_list<T>); };
}  // namespace std

namespace absl {
using std::string_view;
template <class... T> std::string StrCat(const T&...);
}  // namespace absl

namespace tensorflow {
using std::string;
using StringPiece = std::string_view;
using int32 = int32_t;
using int64 = int64_t;
struct tstring;
struct bfloat16;
struct complex64;
struct complex128;
struct qint8;
struct quint8;
struct qint16;
struct quint16;
struct qint32;
class ResourceHandle;
class Variant;
namespace strings { using absl::StrCat; }
namespace shape_inference {}

inline string GetPaddingAttrString() { return "padding: {'SAME', 'VALID'}"; }
inline string GetPaddingAttrStringWithExplicit() { return "padding: {'SAME', 'VALID', 'EXPLICIT'}"; }
inline string GetExplicitPaddingsAttrString() { return "explicit_paddings: list(int) = []"; }
inline string GetMirrorPadModeAttrString() { return "mode: {'REFLECT', 'SYMMETRIC'}"; }
inline string GetConvnetDataFormatAttrString() { return "data_format: {'NHWC', 'NCHW'} = 'NHWC'"; }
inline string GetConvnet3dDataFormatAttrString() {
  return "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'";
}
inline string GetConvnetDataFormat2D3DAttrString() {
  return "data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'";
}
inline string GetConvnetFilterFormatAttrString() {
  return "filter_format: {'HWIO', 'OIHW'} = 'HWIO'";
}
inline string GetConvnet3dFilterFormatAttrString() {
  return "filter_format: {'DHWIO', 'OIDHW'} = 'DHWIO'";
}
}  // namespace tensorflow

namespace Eigen { struct half; }

namespace tflite::shim {
enum class Runtime { kTf, kTfLite };
template <template <Runtime, class...> class, Runtime, class...> struct OpKernelShim {};
template <template <Runtime, class...> class, class...> struct TfOpKernel {};
}  // namespace tflite::shim

// The arguments are taken as they are, so that no conversion stands between a call and its text.
struct OpwrightBlock {
  template <class T = std::string> OpwrightBlock& Attr(const T&);
  template <class T = std::string> OpwrightBlock& Input(const T&);
  template <class T = std::string> OpwrightBlock& Output(const T&);
  template <class T = std::string> OpwrightBlock& Doc(const T&);
  template <class T = std::string> OpwrightBlock& Deprecated(int, const T&);
  OpwrightBlock& SetIsCommutative();
  OpwrightBlock& SetIsAggregate();
  OpwrightBlock& SetIsStateful();
  OpwrightBlock& SetDoNotOptimize();
  OpwrightBlock& SetAllowsUninitializedInput();
  OpwrightBlock& SetIsDistributedCommunication();
  OpwrightBlock& OpwrightShapeFn();
  OpwrightBlock& OpwrightIgnored();
};
template <class T> OpwrightBlock& OpwrightName(const T&);

// These hold code that needs the real headers, and add nothing that a wrapper shows.
#define SetShapeFn(...) OpwrightShapeFn()
#define SetTypeConstructor(...) OpwrightIgnored()
#define SetForwardTypeFn(...) OpwrightIgnored()
#define SetReverseTypeFn(...) OpwrightIgnored()
#define REGISTER_KERNEL_BUILDER(...)

// The preprocessor announces each block, so one that the parser passes over is still known.
// The semicolon ends whatever the parser could not make sense of before it.
#define OPWRIGHT_PRAGMA(words) _Pragma(#words)
#define OPWRIGHT_ANNOUNCE(id) OPWRIGHT_PRAGMA(GCC error #id)
#define OPWRIGHT_DECLARE(keywords, id) OPWRIGHT_ANNOUNCE(id); keywords id
#define OPWRIGHT_JOIN(keywords, number) OPWRIGHT_DECLARE(keywords, opwright_block_##number)
#define OPWRIGHT_NUMBER(keywords, number) OPWRIGHT_JOIN(keywords, number)
#define OPWRIGHT_BLOCK(keywords) OPWRIGHT_NUMBER(keywords, __COUNTER__)

#define REGISTER_OP(...) OPWRIGHT_BLOCK(static OpwrightBlock&) = ::OpwrightName(__VA_ARGS__)
#define REGISTER_SYSTEM_OP(...) REGISTER_OP(__VA_ARGS__)
#define REGISTER_TF_OP_SHIM(...) OPWRIGHT_BLOCK(using) = __VA_ARGS__
#define TF_NewOpDefinitionBuilder(...) nullptr OPWRIGHT_BLOCK(int)
#define REGISTER_RESOURCE_HANDLE_OP(resource_type)                       \
  REGISTER_OP(#resource_type "HandleOp").Output("resource: resource")    \
      .Attr("container: string = ''").Attr("shared_name: string = ''")

// Each of these calls a macro with some types, spelt as TensorFlow 2.22 spells them.
#define TF_CALL_float(m) m(float)
#define TF_CALL_double(m) m(double)
#define TF_CALL_bool(m) m(bool)
#define TF_CALL_int8(m) m(::int8_t)
#define TF_CALL_int16(m) m(::int16_t)
#define TF_CALL_int32(m) m(::int32_t)
#define TF_CALL_int64(m) m(::int64_t)
#define TF_CALL_uint8(m) m(::uint8_t)
#define TF_CALL_uint16(m) m(::uint16_t)
#define TF_CALL_uint32(m) m(::uint32_t)
#define TF_CALL_uint64(m) m(::uint64_t)
#define TF_CALL_half(m) m(Eigen::half)
#define TF_CALL_bfloat16(m) m(::tensorflow::bfloat16)
#define TF_CALL_complex64(m) m(::tensorflow::complex64)
#define TF_CALL_complex128(m) m(::tensorflow::complex128)
#define TF_CALL_qint8(m) m(::tensorflow::qint8)
#define TF_CALL_quint8(m) m(::tensorflow::quint8)
#define TF_CALL_qint16(m) m(::tensorflow::qint16)
#define TF_CALL_quint16(m) m(::tensorflow::quint16)
#define TF_CALL_qint32(m) m(::tensorflow::qint32)
#define TF_CALL_tstring(m) m(::tensorflow::tstring)
#define TF_CALL_string(m) m(::tensorflow::tstring)
#define TF_CALL_resource(m) m(::tensorflow::ResourceHandle)
#define TF_CALL_variant(m) m(::tensorflow::Variant)
#define TF_CALL_INTEGRAL_TYPES_NO_INT32(m) TF_CALL_uint64(m) TF_CALL_int64(m) TF_CALL_uint32(m) \
  TF_CALL_uint16(m) TF_CALL_int16(m) TF_CALL_uint8(m) TF_CALL_int8(m)
#define TF_CALL_INTEGRAL_TYPES(m) TF_CALL_INTEGRAL_TYPES_NO_INT32(m) TF_CALL_int32(m)
#define TF_CALL_FLOAT_TYPES(m) TF_CALL_half(m) TF_CALL_bfloat16(m) TF_CALL_float(m) \
  TF_CALL_double(m)
#define TF_CALL_REAL_NUMBER_TYPES(m) TF_CALL_INTEGRAL_TYPES(m) TF_CALL_FLOAT_TYPES(m)
#define TF_CALL_REAL_NUMBER_TYPES_NO_BFLOAT16(m) TF_CALL_INTEGRAL_TYPES(m) TF_CALL_half(m) \
  TF_CALL_float(m) TF_CALL_double(m)
#define TF_CALL_REAL_NUMBER_TYPES_NO_INT32(m) TF_CALL_FLOAT_TYPES(m) \
  TF_CALL_INTEGRAL_TYPES_NO_INT32(m)
#define TF_CALL_COMPLEX_TYPES(m) TF_CALL_complex64(m) TF_CALL_complex128(m)
#define TF_CALL_NUMBER_TYPES(m) TF_CALL_REAL_NUMBER_TYPES(m) TF_CALL_COMPLEX_TYPES(m)
#define TF_CALL_NUMBER_TYPES_NO_INT32(m) TF_CALL_REAL_NUMBER_TYPES_NO_INT32(m) \
  TF_CALL_COMPLEX_TYPES(m)
#define TF_CALL_POD_TYPES(m) TF_CALL_NUMBER_TYPES(m) TF_CALL_bool(m)
#define TF_CALL_POD_STRING_TYPES(m) TF_CALL_POD_TYPES(m) TF_CALL_tstring(m)
#define TF_CALL_ALL_TYPES(m) TF_CALL_POD_STRING_TYPES(m) TF_CALL_resource(m) TF_CALL_variant(m)
#define TF_CALL_GPU_NUMBER_TYPES(m) TF_CALL_FLOAT_TYPES(m)
#define TF_CALL_GPU_NUMBER_TYPES_NO_HALF(m) TF_CALL_float(m) TF_CALL_double(m)
#define TF_CALL_GPU_ALL_TYPES(m) TF_CALL_FLOAT_TYPES(m) TF_CALL_COMPLEX_TYPES(m) TF_CALL_bool(m)
#define TF_CALL_QUANTIZED_TYPES(m) TF_CALL_qint8(m) TF_CALL_quint8(m) TF_CALL_qint32(m)

// Schemas, and the operators that they define.
#include "tensor/expectations.h"

#include <CL/cl.h>

namespace weft::tensor::test {
namespace {

TEST(Schema, PrintsBackAsItWasParsed) {
  for (const char *text :
       {"f() -> ()", "ns::blend.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)",
        "pool(Tensor x, int[2] size, int[2] stride=[], SymInt[2] pad=0) -> (Tensor values, Tensor indices)",
        "pieces(Tensor(a -> *) x, int[]? at=None) -> Tensor(a)[]",
        "update(Tensor!? x, Tensor(a|b! -> c)[](d!) ys) -> Tensor out",
        "pair((int, str)[] xs, (float, (bool, bool))? y=(1.5, (True, False))) -> ((int, int))",
        R"x(text(str a="x, \"y\")", str b='', float e=1e-05, float n=-inf, complex c=2j) -> (str))x",
        "any(Dict(str, Tensor?[]) table, Future(int) later, ...) -> ...", "some(...) -> (int, ...)",
        "make(*, ScalarType dtype=long, MemoryFormat? format=contiguous_format, Device device) -> None"}) {
    EXPECT_EQ(to_string(parse_schema(text)), text);
  }
  EXPECT_EQ(to_string(parse_schema(" f ( int [ 2 ] ? a = 1 ,\r\n* , bool b )->int\r\n")),
            "f(int[2]? a=1, *, bool b) -> int");
}

TEST(Schema, ItsPartsCanBeRead) {
  FunctionSchema schema =
      parse_schema(R"x(ns::f.g(Tensor(a!)? x, int[3] k=[1, -2, 3], *, str s="\n") -> (float y, ...))x");
  EXPECT_EQ(schema.name, "ns::f");
  EXPECT_EQ(schema.overload_name, "g");
  EXPECT_EQ(schema.arguments[0].type.kind, SchemaType::Kind::Optional);
  EXPECT_TRUE(schema.arguments[0].type.elements[0].alias->is_write);
  EXPECT_EQ(schema.arguments[1].type.size, 3);
  EXPECT_THAT(schema.arguments[1].default_value->to<Shape>(), ElementsAre(1, -2, 3));
  EXPECT_TRUE(schema.arguments[2].kwarg_only && !schema.arguments[1].kwarg_only);
  EXPECT_EQ(schema.arguments[2].default_value->to<std::string>(), "\n");
  EXPECT_EQ(schema.returns[0].name, "y");
  EXPECT_TRUE(schema.is_varret && !schema.is_vararg);
}

TEST(Schema, AnErrorNamesItsColumn) {
  for (auto [text, error] : {std::pair{"", "column 1: expected a name"},
                             {"f(Tensr x) -> ()", "column 3: there is no such type"},
                             {"f(int x int y) -> ()", "column 9: expected ',' or ')'"},
                             {"f(int x)", "column 9: expected '->'"},
                             {"f(int x, int x) -> ()", "column 14: another argument"},
                             {"f(int x=1, int y) -> ()", "column 16: this argument needs"},
                             {"f(..., int x) -> ()", "column 8: nothing may follow"},
                             {"f(str s='a) -> ()", "column 9: the string does not end"},
                             {"f(int[9999] x) -> ()", "column 7: expected ']' or a size"},
                             {"f(int x=99999999999999999999) -> ()", "column 9: the number"},
                             {"f(Tensor(a x) -> ()", "column 12: expected ')'"},
                             {"f() -> int x y", "column 14: expected the end"}})
    EXPECT_REFUSED(parse_schema(text), error);
  EXPECT_REFUSED(parse_schema("f(" + std::string(100'000, '(')), "nests too deeply");
}

TEST(Schema, TypedAndBoxedCallsTakeDefaultsAndKeywords) {
  Library library("test");
  library.def("shift(Tensor x, float by=1, int[2] times=1, *, Tensor? more=None) -> (Tensor, int)",
              [](const Tensor &x, double by, std::array<int, 2> times, const std::optional<Tensor> &more) {
                return std::tuple(more ? x + by + *more : x + by, times[0] * times[1]);
              });
  OperatorHandle shift("test::shift");
  Tensor x = floats({1, 2});
  auto [plain, one] = shift.call<std::tuple<Tensor, int>>(x);
  EXPECT_THAT(valuesOf(plain), ElementsAre(2, 3));
  EXPECT_EQ(one, 1);
  auto [moved, nine] = shift.call<std::pair<Tensor, int64_t>>(x, 10, Keywords{{"more", x}, {"times", 3}});
  EXPECT_THAT(valuesOf(moved), ElementsAre(12, 14));
  EXPECT_EQ(nine, 9);
  IValue::List results = shift.call_boxed({}, {{"times", Shape{2, 3}}, {"x", x}, {"by", 0.5}});
  EXPECT_THAT(valuesOf(results.at(0).to<Tensor>()), ElementsAre(1.5, 2.5));
  EXPECT_EQ(results.at(1).to<int>(), 6);
}

TEST(Schema, OverloadsAndVariadics) {
  Library library("test");
  library.def("kind.number(Scalar x) -> str", [](Scalar x) { return std::string(name(x.dtype())); })
      .def("kind.pair((str, bool) x) -> (str)", [](const std::tuple<std::string, bool> &x) { return std::get<0>(x); })
      .def("rest(int first, ...) -> ...")
      .impl_boxed("rest", DispatchKey::Default,
                  [](const IValue::List &all) { return IValue::List(all.begin() + 1, all.end()); });
  EXPECT_EQ(OperatorHandle("test::kind").call<std::string>(true), "bool");
  EXPECT_EQ(OperatorHandle("test::kind").call<std::string>(std::tuple("text", true)), "text");
  EXPECT_REFUSED(OperatorHandle("test::kind.pair").call<void>(1), "test::kind.pair((str, bool) x)", "is int");
  EXPECT_REFUSED(OperatorHandle("test::kind").call<void>("text"), "kind.number(", "kind.pair(");
  EXPECT_THAT(OperatorHandle("test::rest").call<Shape>(1, 2, 3), ElementsAre(2, 3));
}

TEST(Schema, EachDispatchKeyHasItsImplementation) {
  Library library("test");
  library.def("key(Tensor[] xs) -> str");
  OperatorHandle op("test::key");
  auto keyOf = [&](const IValue &x) { return op.call<std::string>(IValue::List{floats({1}), x}); };
  auto saying = [](const char *word) { return [word](const IValue &) { return word; }; };
  EXPECT_REFUSED(keyOf(to_sparse(eye(1))), "test::key(Tensor[] xs) -> str", "no implementation for Sparse");
  library.impl("key", DispatchKey::Default, saying("default"));
  {
    Library more("test");
    more.impl("key", DispatchKey::Cpu, saying("cpu")).impl("key", DispatchKey::Gpu, saying("gpu"));
    more.impl("key", DispatchKey::Sparse, saying("sparse")).impl("key", DispatchKey::String, saying("string"));
    more.impl("key", DispatchKey::Autograd, [&](const IValue &xs) {
      NoGradGuard below;
      return "autograd, " + op.call<std::string>(xs);
    });
    cl_device_type type = 0;
    clGetDeviceInfo(Device().handle(), CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    EXPECT_EQ(keyOf(eye(1)), type & CL_DEVICE_TYPE_CPU ? "cpu" : "gpu");
    EXPECT_EQ(keyOf(StringTensor::empty({1})), "string");
    EXPECT_EQ(keyOf(to_sparse(eye(1).requires_grad_())), "autograd, sparse");
  }
  EXPECT_EQ(keyOf(eye(1)), "default");
}

TEST(Schema, MistakesNameTheOperatorAndItsSchema) {
  constexpr const char *schema = "test::f(int a, int[2] b=1, *, bool c=False) -> int";
  {
    Library library("test");
    library.def(schema, [](int a, const Shape &, bool) { return a ? IValue(a) : IValue("none"); });
    OperatorHandle f("test::f");
    EXPECT_REFUSED(library.def("f(str a) -> ()"), "test::f(str a)", "already defined", schema);
    EXPECT_REFUSED(library.impl("f", DispatchKey::Default, [](int, int, int) { return 0; }), schema,
                   "already has an implementation for Default");
    EXPECT_REFUSED(library.impl("f", DispatchKey::Cpu, [](int) { return 0; }), schema, "1 parameters");
    EXPECT_REFUSED(library.impl("g", DispatchKey::Cpu, [] {}), "no operator test::g");
    EXPECT_REFUSED(library.def("other::g() -> ()"), "other::g", "namespace");
    EXPECT_REFUSED(library.def("g(int a='x') -> ()"), "test::g(", "default of 'a' is str");
    EXPECT_REFUSED(f.call<int>(), schema, "'a' is missing");
    EXPECT_REFUSED(f.call<int>(1.5), schema, "'a' is float, and not int");
    EXPECT_REFUSED(f.call<int>(1, Shape{1, 2, 3}), schema, "[int, int, int], and not int[2]");
    EXPECT_REFUSED(f.call<int>(1, 2, true), schema, "3 arguments are given by position");
    EXPECT_REFUSED(f.call<int>(1, Keywords{{"a", 1}}), schema, "given twice");
    EXPECT_REFUSED(f.call<int>(1, Keywords{{"d", 1}}), schema, "no argument 'd'");
    EXPECT_REFUSED(f.call<int>(int64_t{1} << 40), schema, "C++");
    EXPECT_REFUSED(f.call<int>(0), schema, "result 0 is str");
    EXPECT_REFUSED(f.call<Tensor>(1), schema, "C++");
  }
  EXPECT_REFUSED(OperatorHandle("test::f"), "no operator test::f");
}

TEST(Schema, AnImplementationMayBeAKernelWithItsGradient) {
  const std::string source =
      "\xEF\xBB\xBFkernel void run(global T *y, global const T *a, global const T *b, T factor, long add) {\r\n"
      "  size_t i = get_global_id(0); y[i] = a[i] * b[i] * factor + add; }";
  auto product = [&](const Tensor &a, const Tensor &b, double factor, int add) {
    Tensor y = a.new_empty(a.sizes());
    run_kernel(source, {y.numel()}, {y}, {a, b, factor, add});
    return y;
  };
  Library library("test");
  library.def("cube(Tensor x) -> Tensor", [&](const Tensor &x) {
    return with_gradient(product(x, x * x, 1, 5), {x}, {{x, [&](const Tensor &g, const std::vector<Tensor> &saved) {
                                                           return g * product(saved[0], saved[0], 3, 0);
                                                         }}});
  });
  for (DType dtype : {DType::Float32, DType::Float64}) {
    Tensor x = arange(4, {dtype}).view({2, 2}).requires_grad_(), y = OperatorHandle("test::cube").call(x.t());
    EXPECT_THAT(valuesOf(y), ElementsAre(5, 13, 6, 32));
    y.sum().backward({}, true);
    EXPECT_THAT(valuesOf(x.grad()), ElementsAre(0, 3, 12, 27));
    x.detach().zero_();
    EXPECT_REFUSED(y.sum().backward(), "changed in place");
  }
  Tensor target = floats({1, 2}), before = target + 1;
  run_kernel(source, {2}, {target}, {target, target, 2.0, 0}, {1});
  EXPECT_THAT(valuesOf(cat({before, target})), ElementsAre(2, 3, 2, 8));
  EXPECT_REFUSED(run_kernel("\nnonsense", {1}, {target}, {}), "run_kernel", ":2:");
  EXPECT_REFUSED(run_kernel(source, {1}, {eye(2).t()}, {}), "not contiguous");
}

} // namespace
} // namespace weft::tensor::test

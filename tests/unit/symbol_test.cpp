#include "read/symbol.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

using namespace callcost;

TEST_CASE("names lose what changes between builds") {
  CHECK(stable_name("__nv_static_25__ad63c04f_4_k_cu_5b6ec04b__Z5k_recPi") == "k_rec(int*)");
  CHECK(stable_name("_ZN34_GLOBAL__N__42b683e7_4_s_cu__Z2gov4tidyEPi") ==
        "(anonymous namespace)::tidy(int*)");
  CHECK(stable_name("_ZN34_INTERNAL_fa0ae482_4_r_cu_a346ab489atomicAddEPii") ==
        "atomicAdd(int*, int)");
  CHECK(stable_name("_ZN2v234_INTERNAL_fa0ae482_4_r_cu_a346ab481fEv") == "v2::f()");
  CHECK(stable_name("$_Z1kv$_Z5blendPfi$4") == "blend(float*, int)");
  CHECK(stable_name("_ZL1kv__intern__12ab34cd") == "k()");
  CHECK(stable_name("__globfunc__Z3addi") == "add(int)");
  CHECK(stable_name("f") == "f");
}

TEST_CASE("a digit before a namespace's length is no part of that length") {
  const std::string name(150, 'k');
  for (const char digit : std::string_view("0129")) {
    const auto symbol = fmt::format(
        "_ZN34_INTERNAL_fa0ae482_4_r_cu_a346ab4{0}36_GLOBAL__N__fa0ae482_4_r_cu_a346ab4{0}150{1}Ev",
        digit, name);
    CHECK(stable_name(symbol) == "(anonymous namespace)::" + name + "()");
    CHECK(stable_symbol(symbol) == "_ZN10_INTERNAL_12_GLOBAL__N_1150" + name + "Ev");
  }
  CHECK(stable_name("_ZN2v134_INTERNAL_fa0ae482_4_r_cu_a346ab48150" + name + "Ev") ==
        "v1::" + name + "()");
}

TEST_CASE("a short symbol that stands for an endless name stays mangled") {
  std::string symbol = "_Z1f1AIiiE";
  for (const char previous : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += fmt::format("S_IS{0}_S{0}_E", previous);
  }
  CHECK(stable_name(symbol.substr(0, 20)) == "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  CHECK(stable_name(symbol) == symbol);
}

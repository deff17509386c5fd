// runtime-process SCRIPT: C++ calls Lua or LuaJIT, whichever it was built with.

#include "timing_loop/bridge.hpp"

#include <lua.hpp>

#include <memory>

namespace callcost {
namespace {

// Places on Lua's stack. The script returns the first three.
enum Slot { one_slot = 1, sum_slot, compilations_slot, table_slot };

class LuaBridge : public Bridge {
public:
  explicit LuaBridge(const char* script) : script_(script) {}

  void open() override {
    state_.reset(luaL_newstate());
    luaL_openlibs(lua());
    if (luaL_loadfile(lua(), script_) != 0 || lua_pcall(lua(), 0, compilations_slot, 0) != 0) {
      throw std::runtime_error(lua_tostring(lua(), -1));
    }
    lua_newtable(lua());
  }

  double empty_calls(std::int64_t calls) override {
    return add_up(calls, [this] {
      lua_pushvalue(lua(), one_slot);
      return call(0);
    });
  }

  double sum_calls(Values values, std::int64_t calls) override {
    return add_up(calls, [this, values] {
      lua_pushvalue(lua(), sum_slot);
      push(values);
      lua_pushinteger(lua(), std::ssize(values));
      return call(2);
    });
  }

#ifdef LUAJIT_VERSION
  [[nodiscard]] std::string runtime() const override { return LUAJIT_VERSION; }

  std::optional<std::int64_t> compilations() override {
    lua_pushvalue(lua(), compilations_slot);
    return static_cast<std::int64_t>(call(0));
  }

private:
  void push(Values values) { lua_pushlightuserdata(lua(), const_cast<double*>(values.data())); }
#else
  [[nodiscard]] std::string runtime() const override { return LUA_RELEASE; }

private:
  void push(Values values) {
    lua_State* state = lua();
    lua_Integer index = 0;
    for (const double value : values) {
      lua_pushnumber(state, value);
      lua_rawseti(state, table_slot, ++index);
    }
    lua_pushvalue(state, table_slot);
  }
#endif

  [[nodiscard]] lua_State* lua() const { return state_.get(); }

  double call(int arguments) {
    lua_call(lua(), arguments, 1);
    const double result = lua_tonumber(lua(), -1);
    lua_pop(lua(), 1);
    return result;
  }

  const char* script_;
  std::unique_ptr<lua_State, decltype(&lua_close)> state_{nullptr, lua_close};
};

} // namespace
} // namespace callcost

int main(int, char** arguments) {
  callcost::LuaBridge bridge(arguments[1]);
  return callcost::run_timing_loop(bridge);
}

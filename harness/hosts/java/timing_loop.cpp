// The native half of TimingLoop.java. It enters Java once for each batch, and the loop runs there.

#include "timing_loop/bridge.hpp"

#include <jni.h>
#include <jvmti.h>

#include <atomic>
#include <map>

namespace callcost {
namespace {

std::atomic<std::int64_t> compiled_methods;

void count_compilations(JNIEnv* java) {
  JavaVM* machine = nullptr;
  jvmtiEnv* tool = nullptr;
  jvmtiCapabilities wanted{};
  wanted.can_generate_compiled_method_load_events = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodLoad = [](auto...) { ++compiled_methods; };
  if (java->GetJavaVM(&machine) != JNI_OK ||
      machine->GetEnv(reinterpret_cast<void**>(&tool), JVMTI_VERSION_1_2) != JNI_OK ||
      tool->AddCapabilities(&wanted) != JVMTI_ERROR_NONE ||
      tool->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
      tool->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, nullptr) !=
          JVMTI_ERROR_NONE) {
    throw std::runtime_error(
        "this JVM does not say when it compiles, so it cannot be seen to settle");
  }
}

class JavaBridge : public Bridge {
public:
  JavaBridge(JNIEnv* java, jclass row, const char* runtime)
      : java_(java), row_(row), runtime_(runtime),
        empty_calls_(java->GetStaticMethodID(row, "emptyCalls", "(I)J")),
        sum_calls_(java->GetStaticMethodID(row, "sumCalls", "([DI)J")) {}

  [[nodiscard]] std::string runtime() const override { return runtime_; }

  // A Java program has its doubles in an array of just their number.
  void prepare(Values values, std::int64_t) override {
    if (values.empty()) {
      return;
    }
    auto& array = arrays_[values.size()];
    const auto changed = static_cast<jsize>(array == nullptr ? values.size() : 1);
    if (array == nullptr) {
      array = checked(java_->NewDoubleArray(changed));
    }
    java_->SetDoubleArrayRegion(array, 0, changed, values.data());
    array_ = array;
  }

  double empty_calls(std::int64_t calls) override {
    return static_cast<double>(
        checked(java_->CallStaticLongMethod(row_, empty_calls_, static_cast<jint>(calls))));
  }

  double sum_calls(Values, std::int64_t calls) override {
    return static_cast<double>(
        checked(java_->CallStaticLongMethod(row_, sum_calls_, array_, static_cast<jint>(calls))));
  }

  std::optional<std::int64_t> compilations() override {
    if (!is_counting_) {
      count_compilations(java_);
      is_counting_ = true;
    }
    return compiled_methods;
  }

private:
  template <typename Result> Result checked(Result result) {
    if (java_->ExceptionCheck() == JNI_TRUE) {
      java_->ExceptionDescribe();
      throw std::runtime_error("Java threw an exception");
    }
    return result;
  }

  JNIEnv* java_;
  jclass row_;
  const char* runtime_;
  jmethodID empty_calls_;
  jmethodID sum_calls_;
  std::map<std::size_t, jdoubleArray> arrays_;
  jdoubleArray array_ = nullptr;
  bool is_counting_ = false;
};

} // namespace
} // namespace callcost

// NOLINTBEGIN(readability-identifier-naming): JNI chooses the names

extern "C" JNIEXPORT jlong JNICALL Java_TimingLoop_plannedSize(JNIEnv*, jclass) {
  return callcost_largest_size();
}

extern "C" JNIEXPORT jint JNICALL Java_TimingLoop_serve(JNIEnv* java, jclass, jclass row,
                                                        jlong first_call_ns, jstring runtime) {
  callcost::JavaBridge bridge(java, row, java->GetStringUTFChars(runtime, nullptr));
  return callcost::serve(bridge, static_cast<double>(first_call_ns), nullptr);
}

// NOLINTEND(readability-identifier-naming)

#include "callee/callee.hpp"

#include <jni.h>

// NOLINTBEGIN(readability-identifier-naming): JNI chooses the names

extern "C" JNIEXPORT jint JNICALL Java_Jni_one(JNIEnv*, jclass) { return callcost::one(); }

extern "C" JNIEXPORT jdouble JNICALL Java_Jni_sum(JNIEnv* java, jclass, jdoubleArray array) {
  const jsize size = java->GetArrayLength(array);
  void* values = java->GetPrimitiveArrayCritical(array, nullptr);
  const double total = callcost::sum(static_cast<const double*>(values), size);
  java->ReleasePrimitiveArrayCritical(array, values, JNI_ABORT);
  return total;
}

// NOLINTEND(readability-identifier-naming)

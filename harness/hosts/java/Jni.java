final class Jni {
  private static native int one();

  private static native double sum(double[] values);

  static long emptyCalls(int calls) {
    long total = 0;
    for (int call = 0; call < calls; call++) {
      total += one();
    }
    return total;
  }

  static long sumCalls(double[] values, int calls) {
    long total = 0;
    for (int call = 0; call < calls; call++) {
      total += (long) sum(values);
    }
    return total;
  }

  public static void main(String[] arguments) {
    String library = TimingLoop.built("java/libjni-callee.so");
    long start = System.nanoTime();
    System.load(library);
    emptyCalls(1);
    TimingLoop.run(Jni.class, System.nanoTime() - start, "");
  }
}

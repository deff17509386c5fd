import com.sun.jna.Native;

final class Jna {
  private static String library;

  /** Loaded by the first call. */
  private static final class Callee {
    static {
      Native.register(Callee.class, library);
    }

    static native int callcost_one();

    static native double callcost_sum(double[] values, long size);
  }

  static long emptyCalls(int calls) {
    long total = 0;
    for (int call = 0; call < calls; call++) {
      total += Callee.callcost_one();
    }
    return total;
  }

  static long sumCalls(double[] values, int calls) {
    long total = 0;
    for (int call = 0; call < calls; call++) {
      total += (long) Callee.callcost_sum(values, values.length);
    }
    return total;
  }

  public static void main(String[] arguments) {
    library = TimingLoop.built("libcallee.so");
    long start = System.nanoTime();
    emptyCalls(1);
    TimingLoop.run(Jna.class, System.nanoTime() - start, "JNA " + Native.VERSION + ", ");
  }
}

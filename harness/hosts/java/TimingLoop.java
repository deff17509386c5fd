/** Hands a row to the timing loop, once the row has made its first call. */
final class TimingLoop {
  /** A file in the build folder. The + operator would load what FFM's first call has to load. */
  static String built(String name) {
    return System.getProperty("callcost.build").concat("/").concat(name);
  }

  /** The row has the static methods emptyCalls(int) and sumCalls(double[], int). */
  static void run(Class<?> row, long firstCallNs, String library) {
    load();
    String machine = System.getProperty("java.vm.name") + " " + System.getProperty("java.version");
    System.exit(serve(row, firstCallNs, library + machine));
  }

  static long largestSize() {
    load();
    return plannedSize();
  }

  private static void load() {
    System.load(built("java/libjava-timing-loop.so"));
  }

  private static native long plannedSize();

  private static native int serve(Class<?> row, long firstCallNs, String runtime);
}

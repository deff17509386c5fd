import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

final class Ffm {
  private static String library;
  private static MemorySegment segment;

  private static MethodHandle link(String name, FunctionDescriptor signature) {
    SymbolLookup symbols = SymbolLookup.libraryLookup(Path.of(library), Arena.global());
    return Linker.nativeLinker().downcallHandle(symbols.find(name).orElseThrow(), signature);
  }

  // The JIT inlines only a handle that is static and final. Each is linked when first used.
  private static final class One {
    static final MethodHandle HANDLE = link("callcost_one", FunctionDescriptor.of(JAVA_INT));
  }

  private static final class Sum {
    static final MethodHandle HANDLE =
        link("callcost_sum", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS, JAVA_LONG));
  }

  static long emptyCalls(int calls) throws Throwable {
    long total = 0;
    for (int call = 0; call < calls; call++) {
      total += (int) One.HANDLE.invokeExact();
    }
    return total;
  }

  static long sumCalls(double[] values, int calls) throws Throwable {
    long total = 0;
    for (int call = 0; call < calls; call++) {
      MemorySegment.copy(values, 0, segment, JAVA_DOUBLE, 0, values.length);
      total += (long) (double) Sum.HANDLE.invokeExact(segment, (long) values.length);
    }
    return total;
  }

  public static void main(String[] arguments) throws Throwable {
    library = TimingLoop.built("libcallee.so");
    long start = System.nanoTime();
    emptyCalls(1);
    long firstCallNs = System.nanoTime() - start;
    segment = Arena.global().allocate(JAVA_DOUBLE, TimingLoop.largestSize());
    TimingLoop.run(Ffm.class, firstCallNs, "");
  }
}

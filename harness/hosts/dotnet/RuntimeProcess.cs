using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// C# calls C. The libraries are looked for from this assembly's folder.
static unsafe class RuntimeProcess
{
    static double[] values;

    [DllImport("../libcallee.so")]
    static extern int callcost_one();

    [DllImport("../libcallee.so")]
    static extern double callcost_sum(double[] values, long size);

    [DllImport("../libtiming_loop.so")]
    static extern long callcost_largest_size();

    [DllImport("../libtiming_loop.so")]
    static extern int callcost_serve(string runtime, double firstCallNs, double* values,
        delegate* unmanaged<long, long, double> batch, delegate* unmanaged<long> compilations);

    // These loops are not in Batch, so that they pass through the tiers as a program's own methods do.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long EmptyCalls(long calls)
    {
        long total = 0;
        for (; calls > 0; calls--)
        {
            total += callcost_one();
        }
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long SumCalls(long size, long calls)
    {
        long total = 0;
        for (; calls > 0; calls--)
        {
            total += (long)callcost_sum(values, size);
        }
        return total;
    }

    [UnmanagedCallersOnly]
    static double Batch(long size, long calls) => size == 0 ? EmptyCalls(calls) : SumCalls(size, calls);

    [UnmanagedCallersOnly]
    static long Compilations() => JitInfo.GetCompiledMethodCount();

    static int Main()
    {
        Stopwatch.GetTimestamp(); // The clock has a first call too.
        long start = Stopwatch.GetTimestamp();
        EmptyCalls(1);
        double firstCallNs = (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency;
        values = new double[callcost_largest_size()];
        fixed (double* first = values)
        {
            return callcost_serve(RuntimeInformation.FrameworkDescription, firstCallNs, first,
                &Batch, &Compilations);
        }
    }
}

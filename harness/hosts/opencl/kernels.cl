#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// As empty as a kernel can be and still be counted.
kernel void one(global double* totals) { totals[0] += 1; }

// Each group sums one stretch. Its size is a power of two: 1 on a CPU, which then reads in order.
kernel void sum(global const double* values, ulong size, global double* totals) {
  local double partial[GROUP_SIZE];
  const size_t item = get_local_id(0);
  const ulong stretch = (size + get_num_groups(0) - 1) / get_num_groups(0);
  const ulong end = min(size, (get_group_id(0) + 1) * stretch);
  double total = 0;
  for (ulong index = get_group_id(0) * stretch + item; index < end; index += GROUP_SIZE) {
    total += values[index];
  }
  partial[item] = total;
  for (size_t width = GROUP_SIZE / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < width) {
      partial[item] += partial[item + width];
    }
  }
  if (item == 0) {
    totals[get_group_id(0)] = partial[0];
  }
}

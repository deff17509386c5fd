// The host puts arithmetic.hpp in front of this.

kernel void geodetic(global const Triple* restrict input, global Triple* restrict output,
                     uint count) {
  const size_t index = get_global_id(0);
  if (index < count) {
    output[index] = to_ecef(input[index]);
  }
}

kernel void black_scholes(global const Triple* restrict input, global Pair* restrict output,
                          uint count) {
  const size_t index = get_global_id(0);
  if (index < count) {
    output[index] = price(input[index]);
  }
}

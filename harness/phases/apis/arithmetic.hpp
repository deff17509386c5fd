// Both workloads, in what C++, CUDA, OpenCL C and HLSL have in common, so that every API compiles
// the same text. Its includer defines FUNCTION.
//
// The sine and the normal distribution are spelled out because the languages' own are not alike:
// Vulkan lets a sine be wrong by 2^-11, which is kilometres here, and HLSL has no erf.

struct Triple {
  float x;
  float y;
  float z;
};

struct Pair {
  float x;
  float y;
};

// Whole quarter turns come off exactly. Taylor's series does the remaining 45 degrees.
FUNCTION Pair sine_and_cosine(float degrees) {
  const float turns = floor(degrees * (1.0f / 90) + 0.5f);
  const float x = (degrees - 90 * turns) * 0.017453292519943295f;
  const float xx = x * x;
  const float sine =
      x + x * xx * (-1.0f / 6 + xx * (1.0f / 120 + xx * (-1.0f / 5040 + xx * (1.0f / 362880))));
  const float cosine =
      1 + xx * (-0.5f + xx * (1.0f / 24 + xx * (-1.0f / 720 + xx * (1.0f / 40320))));
  const int quarter = (int)turns;
  const bool is_swapped = (quarter & 1) != 0;
  Pair turned;
  turned.x = (is_swapped ? cosine : sine) * (float)(1 - (quarter & 2));
  turned.y = (is_swapped ? sine : cosine) * (float)(1 - ((quarter + 1) & 2));
  return turned;
}

// Latitude, longitude and height on WGS 84 to Earth-centred, Earth-fixed metres.
FUNCTION Triple to_ecef(Triple place) {
  const float eccentricity_squared = 6.69437999014e-3f;
  const Pair latitude = sine_and_cosine(place.x);
  const Pair longitude = sine_and_cosine(place.y);
  const float radius = 6378137.0f / sqrt(1 - eccentricity_squared * latitude.x * latitude.x);
  Triple position;
  position.x = (radius + place.z) * latitude.y * longitude.y;
  position.y = (radius + place.z) * latitude.y * longitude.x;
  position.z = (radius * (1 - eccentricity_squared) + place.z) * latitude.x;
  return position;
}

// Formula 26.2.17 of the Handbook of Mathematical Functions, which is right to 7.5e-8.
FUNCTION float normal_distribution(float x) {
  const float t = 1 / (1 + 0.2316419f * (x < 0 ? -x : x));
  const float series =
      t * (0.31938153f +
           t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  const float tail = 0.3989422804014327f * exp(-0.5f * x * x) * series;
  return x < 0 ? tail : 1 - tail;
}

// Spot, strike and years to the prices of a European call and put.
FUNCTION Pair price(Triple option) {
  const float rate = 0.02f;
  const float volatility = 0.3f;
  const float spread = volatility * sqrt(option.z);
  const float drift = rate * option.z;
  const float upper = (log(option.x / option.y) + drift) / spread + 0.5f * spread;
  const float discounted = option.y * exp(-drift);
  Pair prices;
  prices.x =
      option.x * normal_distribution(upper) - discounted * normal_distribution(upper - spread);
  prices.y = prices.x - option.x + discounted;
  return prices;
}

#include "experiment/sass/alignment.hpp"

#include <algorithm>
#include <cstdint>

namespace callcost {

std::vector<AlignedRow> align(const std::vector<MarkedLine>& left,
                              const std::vector<MarkedLine>& right) {
  // The table of longest common subsequences grows as the product, so later lines pair up in order.
  constexpr std::size_t most_aligned = 8000;
  const std::size_t rows = std::min(left.size(), most_aligned);
  const std::size_t columns = std::min(right.size(), most_aligned);
  std::vector<std::vector<std::uint16_t>> common(rows + 1, std::vector<std::uint16_t>(columns + 1));
  for (std::size_t row = rows; row-- > 0;) {
    for (std::size_t column = columns; column-- > 0;) {
      common[row][column] = left[row].opcode == right[column].opcode
                                ? static_cast<std::uint16_t>(common[row + 1][column + 1] + 1)
                                : std::max(common[row + 1][column], common[row][column + 1]);
    }
  }
  std::vector<AlignedRow> aligned;
  for (std::size_t row = 0, column = 0; row < left.size() || column < right.size();) {
    bool takes_left = row < left.size();
    bool takes_right = column < right.size();
    if (row < rows && column < columns && left[row].opcode != right[column].opcode &&
        common[row + 1][column + 1] < common[row][column]) {
      takes_left = common[row + 1][column] == common[row][column];
      takes_right = !takes_left;
    }
    aligned.emplace_back(takes_left ? &left[row++] : nullptr,
                         takes_right ? &right[column++] : nullptr);
  }
  return aligned;
}

} // namespace callcost

#pragma once

#include "system/interrupt.hpp"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace callcost {

using Path = std::filesystem::path;

inline constexpr std::uintmax_t max_whole_file_bytes = std::uintmax_t{1} << 30;

// Hands over a file piece by piece, so that memory does not follow its size. "-" is standard input.
void read_pieces(const Path& path, const std::function<void(std::string_view)>& take);

std::string read_file(const Path& path);

// Replaces the file in one step, so that a reader or an interrupt never meets half of it.
void write_file(const Path& path, std::string_view content);

// Throws if the path cannot be written, so that a command fails before its work and not after.
void require_writable(const Path& path);

// Goes by the spelling alone, so both paths must be absolute and normal.
bool lies_under(const Path& file, const Path& folder);

// A path as messages show it: relative if it lies under the current folder, and whole otherwise.
std::string shown_path(const Path& path);

class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

private:
  int number_;
};

enum class Sharing { exclusive, shared };

// The lock is held until the descriptor closes. `on_wait` is called once if another process has it.
[[nodiscard]] Descriptor lock_file(const Path& path, const std::function<void()>& on_wait,
                                   Sharing sharing = Sharing::exclusive);

// For a message: the folder that TMPDIR named when the user started callcost.
std::string users_temporary_folder();

class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // The start of every temporary folder's path.
  static std::string prefix();

  [[nodiscard]] const Path& path() const { return path_; }
  // Throws if the folder is full. Some tools then leave a cut file, and say nothing of it.
  void require_room() const;

private:
  CleanupGuard guard_;
  Path path_;
};

// The text for the current errno.
std::string system_cause();

} // namespace callcost

#include "observe/growing_file.hpp"

#include <cerrno>
#include <cstdio>
#include <map>
#include <sluice/error.hpp>
#include <system_error>

#include "dump/file.hpp"
#include "dump/wording.hpp"

namespace sluice::detail {

growing_file& growing_file::at(const std::string& name, const char* setting, std::string_view opening,
                               std::string_view closing) {
  struct registry {
    std::mutex mutex;
    std::map<std::filesystem::path, growing_file> files;
  };
  auto& all = immortal<registry>();
  const std::lock_guard lock(all.mutex);
  const std::filesystem::path path = resolve_path(name);
  const auto [entry, is_new] = all.files.try_emplace(path);
  growing_file& found = entry->second;
  const std::string refusal = std::string(setting) + " is " + in_quotes(name) + ", which ";
  if (!is_new) {
    if (found.closing_ != closing) throw setting_error(refusal + "another setting names too. Give each its own file.");
    return found;
  }
  found.path_ = path;
  found.closing_ = closing;
  found.out_.open(path, std::ios::binary);
  // A pipe or a terminal has no position to go back to.
  if (!found.out_ || found.out_.tellp() != 0) {
    const std::string cause = std::generic_category().message(errno);
    all.files.erase(entry);
    throw setting_error(refusal + "cannot be written: " + cause + ". Name a file in a folder that exists.");
  }
  found.add(opening);
  return found;
}

void growing_file::add(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (!out_) return;
  out_ << text << closing_ << std::flush;
  out_.seekp(-static_cast<std::streamoff>(closing_.size()), std::ios::cur);
  if (out_) return;
  std::fprintf(stderr, "sluice: %s is incomplete, because writing failed: %s\n", in_quotes(path_.string()).c_str(),
               std::generic_category().message(errno).c_str());
}

}  // namespace sluice::detail

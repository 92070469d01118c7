// Every failure is an exception derived from sluice::error.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace sluice {

class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call broke a rule of the interface. It changed nothing.
class usage_error : public error {
 public:
  using error::error;
};

/// An option or a `SLUICE_*` variable has a value that cannot be used.
class setting_error : public error {
 public:
  using error::error;
};

/// The work needs a GPU, and the machine or the back end has none.
class no_gpu_error : public error {
 public:
  using error::error;
};

class out_of_memory : public error {
 public:
  using error::error;
};

class cuda_error : public error {
 public:
  cuda_error(const std::string& message, int status) : error(message), status_(status) {}

  /// The `cudaError_t`, or the status of the CUDA library that failed.
  [[nodiscard]] int status() const noexcept { return status_; }

 private:
  int status_;
};

/// A stream task did something that a CUDA stream capture does not allow.
class capture_error : public cuda_error {
 public:
  using cuda_error::cuda_error;
};

/// A task failed: its body threw, or it could not be started.
class task_error : public error {
 public:
  task_error(const std::string& message, std::exception_ptr cause) : error(message) { cause_ = std::move(cause); }

  /// The original exception, for `std::rethrow_exception`.
  [[nodiscard]] std::exception_ptr cause() const noexcept { return cause_; }

 private:
  std::exception_ptr cause_;
};

}  // namespace sluice

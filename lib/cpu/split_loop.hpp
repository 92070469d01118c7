// Runs a CPU body, sharing a parallel_for among threads when that pays.
#pragma once

#include <sluice/detail/function_ref.hpp>
#include <sluice/detail/task_request.hpp>

#include "cpu/worker_pool.hpp"

namespace sluice::detail {

/// Whether the body is known to take less time than handing it to another thread would.
bool is_brief(const host_work& work);

/// Runs it on this thread, with the same result as run_body.
void run_brief_body(host_work& work, const view* views);

/// Wraps each call of the body, on whichever thread makes it.
using call_wrapper = function_ref<void(function_ref<void()>)>;

/// Without a pool, all runs on this thread. Reductions are split by the number of elements alone, so that their
/// result is the same for any number of threads. Throws the first exception that the body threw.
void run_body(host_work& work, const view* views, worker_pool* pool, const job* owner, call_wrapper around);

}  // namespace sluice::detail

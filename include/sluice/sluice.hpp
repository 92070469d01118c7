// All of Sluice. Start reading at context.hpp.
#pragma once

// IWYU pragma: begin_exports
#include <sluice/atomic.hpp>
#include <sluice/box.hpp>
#include <sluice/context.hpp>
#include <sluice/cuda_kernel_desc.hpp>
#include <sluice/devices.hpp>
#include <sluice/error.hpp>
#include <sluice/extent_from.hpp>
#include <sluice/fields.hpp>
#include <sluice/frozen_data.hpp>
#include <sluice/graph.hpp>
#include <sluice/inspection.hpp>
#include <sluice/logical_data.hpp>
#include <sluice/memory_resource.hpp>
#include <sluice/observation.hpp>
#include <sluice/options.hpp>
#include <sluice/partition.hpp>
#include <sluice/places.hpp>
#include <sluice/reducers.hpp>
#include <sluice/shape_of.hpp>
#include <sluice/slice.hpp>
#include <sluice/statistics.hpp>
#include <sluice/thread_hierarchy.hpp>
#include <sluice/thread_spec.hpp>
#include <sluice/user_views.hpp>
// IWYU pragma: end_exports

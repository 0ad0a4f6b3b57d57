// Reads a table of points. It takes the forms of base/table/table.h, and also a file with no header or with
// more rows than a Table holds: the cells become numbers as they are read.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "workloads/bsp_density/points.h"

namespace perfcast::workloads::bsp {

struct PointFile {
  std::string source;              // for messages
  std::vector<std::string> names;  // of all its columns; empty where it has no header
  std::vector<size_t> used;        // which of them is each axis
  PointSet points;                 // at least one
};

// `columns` lists names, or numbers from 1, with commas between them; empty for all. Both throw BadInput.
PointFile read_points(const std::string& path, const std::string& columns, const base::Warn& warn);
// The axes of `training`: by name where both files have a header, and else by place.
PointFile read_points_like(const std::string& path, const PointFile& training, const base::Warn& warn);

}  // namespace perfcast::workloads::bsp

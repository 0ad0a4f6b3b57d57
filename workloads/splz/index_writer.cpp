#include "workloads/splz/index_writer.h"

namespace perfcast::workloads::splz {

IndexWriter::IndexWriter(OutputFile& file, Vertex vertices, uint32_t dictionary_distance)
    : file_(&file),
      header_{.vertices = vertices, .dictionary_distance = dictionary_distance},
      records_(vertices) {
  file.append(bytes_of(header_));
}

void IndexWriter::add(const Region& region, const RegionBlock& block) {
  const auto bytes = std::as_bytes(std::span(block.bytes));
  for (size_t member = 0; member < region.size(); ++member)
    records_[region[member]] = file_->size() + block.offsets[member];
  blocks_.push_back({file_->size(), bytes.size(), checksum(bytes)});
  file_->append(bytes);
}

void IndexWriter::finish(Links incoming) {
  const uint64_t zeros = 0;
  file_->append(bytes_of(zeros).first(-file_->size() % sizeof zeros));
  header_.tree_size = incoming.size();
  header_.links = incoming.all.size();
  header_.regions = blocks_.size();
  header_.tables_offset = file_->size();
  for (const auto table : {std::as_bytes(std::span(blocks_)), std::as_bytes(std::span(records_)),
                           std::as_bytes(incoming.all), std::as_bytes(incoming.starts)}) {
    header_.tables_checksum = checksum(table, header_.tables_checksum);
    file_->append(table);
  }
  header_.own_checksum = checksum_of(header_);
  file_->overwrite(0, bytes_of(header_));
  file_->publish();
}

}  // namespace perfcast::workloads::splz

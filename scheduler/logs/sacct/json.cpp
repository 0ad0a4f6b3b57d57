#include "scheduler/logs/sacct/json.h"

#include <fmt/core.h>

#include <iterator>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "scheduler/logs/sacct/record.h"

namespace perfcast::scheduler {
namespace {

// sacct's own documents are about ten deep.
constexpr size_t deepest_nesting = 100;

struct JsonJob : SacctRecord {
  size_t line = 0;
  std::string array_id, array_task, het_id, het_offset;
  std::string tres_type, tres_name, tres_count;  // of the item being read

  // Where the value at that path belongs, if it is wanted.
  std::string* field(std::string_view path) {
    static const std::map<std::string_view, std::string JsonJob::*> fields = {
        {"job_id", &JsonJob::job_id_raw},
        {"user", &JsonJob::user},
        {"name", &JsonJob::job_name},
        {"partition", &JsonJob::partition},
        {"qos", &JsonJob::qos},
        {"state/current", &JsonJob::state},
        {"time/submission", &JsonJob::submit},
        {"time/eligible", &JsonJob::eligible},
        {"time/start", &JsonJob::start},
        {"time/end", &JsonJob::end},
        {"time/elapsed", &JsonJob::elapsed_raw},
        {"time/limit", &JsonJob::timelimit_raw},
        {"required/CPUs", &JsonJob::req_cpus},
        {"allocation_nodes", &JsonJob::nnodes},
        {"association/user", &JsonJob::uid},
        {"array/job_id", &JsonJob::array_id},
        {"array/task_id", &JsonJob::array_task},
        {"het/job_id", &JsonJob::het_id},
        {"het/job_offset", &JsonJob::het_offset},
        {"tres/allocated/type", &JsonJob::tres_type},
        {"tres/allocated/name", &JsonJob::tres_name},
        {"tres/allocated/count", &JsonJob::tres_count}};
    const auto found = fields.find(path);
    return found == fields.end() ? nullptr : &(this->*found->second);
  }

  void end_tres_item() {
    alloc_tres += fmt::format("{}{}{}={},", tres_type, tres_name.empty() ? "" : "/", tres_name, tres_count);
    tres_type = tres_name = tres_count = "";
  }

  void finish() {
    const auto is_set = [](const std::string& id) { return !id.empty() && id != "0"; };
    if (is_set(array_id) && !array_task.empty()) job_id = array_id + "_" + array_task;
    if (is_set(het_id) && !het_offset.empty()) job_id = het_id + "+" + het_offset;
    // Null, unset or infinite: the job's own limit, or its partition's, is none.
    if (timelimit_raw.empty()) timelimit = "UNLIMITED";
  }
};

// The log's bytes, as the parser takes them. Any cursor that is compared with it stands for the end.
struct LogCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  base::Lines* bytes = nullptr;

  char operator*() const { return bytes->ahead().front(); }
  LogCursor& operator++() {
    bytes->skip_byte();
    return *this;
  }
  bool operator==(const LogCursor& /*end*/) const { return bytes->ahead().empty(); }
};

// Follows the path to each value, as keys joined by "/"; arrays add nothing to it.
class Reader : public nlohmann::json::json_sax_t {
 public:
  Reader(LogStream& stream, JobLog& log) : stream_(stream), log_(log) {}

  bool saw_jobs() const { return saw_jobs_; }

  bool null() override { return true; }
  bool binary(binary_t&) override { return true; }
  bool number_integer(number_integer_t value) override { return take(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return take(std::to_string(value)); }
  bool number_float(number_float_t, const string_t& text) override { return take(text); }
  bool string(string_t& text) override { return take(text); }

  bool boolean(bool value) override {
    if (path_.ends_with("/set") && !value) unset_ = true;
    if (path_.ends_with("/infinite") && value) unset_ = true;
    return true;
  }

  bool start_array(size_t) override {
    saw_jobs_ |= path_ == "/jobs";
    return enter();
  }

  bool end_array() override { return leave(); }

  bool start_object(size_t) override {
    if (path_ == "/jobs") job_ = {{}, stream_.line()};
    unset_ = false;
    return enter();
  }

  bool key(string_t& name) override {
    stream_.end_value();
    path_.resize(lengths_.back());
    path_.append("/").append(name);
    return true;
  }

  bool end_object() override {
    leave();
    if (std::string* const value = unset_ ? field(path_) : nullptr) value->clear();
    unset_ = false;
    if (path_ == "/jobs/tres/allocated") job_.end_tres_item();
    if (path_ == "/jobs") {
      job_.finish();
      add_sacct_record(job_, job_.line, log_);
    }
    return true;
  }

  bool parse_error(size_t, const std::string&, const nlohmann::json::exception&) override { return false; }

 private:
  std::string* field(std::string_view path) {
    constexpr std::string_view prefix = "/jobs/";
    if (!path.starts_with(prefix) || path.starts_with("/jobs/steps")) return nullptr;
    if (path.ends_with("/number")) path = path.substr(0, path.rfind('/'));
    return job_.field(path.substr(std::min(path.size(), prefix.size())));
  }

  // Of a list of states, the first is the job's and the others are flags.
  bool take(const std::string& text) {
    if (std::string* const value = field(path_); value && value->empty()) *value = text;
    return true;
  }

  bool enter() {
    lengths_.push_back(path_.size());
    return lengths_.size() <= deepest_nesting;
  }

  bool leave() {
    path_.resize(lengths_.back());
    lengths_.pop_back();
    return true;
  }

  LogStream& stream_;
  JobLog& log_;
  std::string path_;
  std::vector<size_t> lengths_;  // of the path to each open object and array
  JsonJob job_;
  bool unset_ = false;  // the open object is a number that is unset or infinite
  bool saw_jobs_ = false;
};

}  // namespace

void read_sacct_json(LogStream& stream, JobLog& log) {
  while (!stream.peek().empty()) {
    Reader reader(stream, log);
    if (!nlohmann::json::sax_parse(LogCursor{&stream.bytes()}, LogCursor{}, &reader,
                                   nlohmann::json::input_format_t::json, false)) {
      throw base::BadInput(fmt::format("{}:{}: the JSON is damaged or cut short", log.source, stream.line()),
                           sacct_advice());
    }
    if (!reader.saw_jobs()) {
      throw base::BadInput(log.source + " is JSON without a list of \"jobs\", so it is not sacct's",
                           sacct_advice());
    }
  }
}

}  // namespace perfcast::scheduler

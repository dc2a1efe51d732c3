#include "diagnose/folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "diagnose/formats.hpp"
#include "diagnose/phrases.hpp"

namespace selvage::diagnose {
namespace {

namespace fs = std::filesystem;

constexpr const char* mark_name = "job.json";
constexpr const char* final_name = "ranks.jsonl";
constexpr const char* lines_name = "lines.json";
constexpr std::uintmax_t largest_file = std::uintmax_t{1} << 31;

std::string contents(const fs::path& file) {
  try {
    return read_file(file, largest_file);
  } catch (const Error&) {
    return {};
  }
}

// Readers see the old file or the new one, never a part.
bool replace(const fs::path& file, std::string_view text) {
  try {
    fs::create_directories(file.parent_path());
    const fs::path draft = fs::path(file).concat(".part");
    write_file(draft, text);
    fs::rename(draft, file);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Opening a folder makes an NFS client forget which names it believes absent.
void refresh(const fs::path& folder) {
  if (const int handle = open(folder.c_str(), O_RDONLY | O_CLOEXEC); handle >= 0) close(handle);
}

bool present(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<fs::path> entries(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> found(fs::directory_iterator(folder, ignored), {});
  std::sort(found.begin(), found.end());
  return found;
}

bool holds_records(const fs::path& file) {
  return file.filename() == final_name ||
         (file.filename().string().starts_with("rank-") && file.extension() == ".json");
}

void find_jobs(const fs::path& folder, int depth, std::vector<fs::path>& jobs) {
  const std::vector<fs::path> inside = entries(folder);
  if (std::any_of(inside.begin(), inside.end(), holds_records) || present(folder / mark_name)) {
    jobs.push_back(folder);
  } else if (depth > 0) {
    for (const fs::path& entry : inside) find_jobs(entry, depth - 1, jobs);
  }
}

struct Stored {
  std::vector<Record> records;
  std::vector<std::string> damaged;  // file names
};

Stored read_records(const fs::path& folder) {
  Stored stored;
  for (const fs::path& file : entries(folder)) {
    if (!holds_records(file)) continue;
    std::istringstream text(contents(file));
    bool whole = text.peek() != EOF;
    for (std::string line; std::getline(text, line);) {
      if (line.find_first_not_of(" \r") == std::string::npos) continue;
      std::optional<Record> record = parse_record(line);
      whole = whole && record;
      if (record) stored.records.push_back(std::move(*record));
    }
    if (!whole) stored.damaged.push_back(file.filename());
  }
  return stored;
}

// Takes the job's own records, and leaves out those that a later round should have replaced.
// Returns that round.
int adopt(std::vector<Record> records, Job& job) {
  int round = 0;
  std::set<int> foreign;
  for (const Record& record : records) {
    if (record.job != job.name) continue;
    round = std::max(round, record.round);
    job.records.resize(std::max<std::size_t>(job.records.size(), record.size));
  }
  for (Record& record : records) {
    if (record.job != job.name) {
      foreign.insert(record.rank);
    } else if (record.round == round || record.ending != Ending::none) {
      job.records[record.rank] = std::move(record);
    }
  }
  if (!foreign.empty()) {
    job.notes.push_back(fmt::format("Ignored what another, earlier job left here for {}.",
                                    ranks_phrase({foreign.begin(), foreign.end()})));
  }
  return round;
}

}  // namespace

// The job as a whole asks the file server some 200 times a second at most, up to 200 ranks.
double poll_seconds(int ranks) { return std::clamp(0.005 * ranks, 0.1, 1.0); }
double answer_seconds(int ranks) { return 2.5 + 0.025 * std::min(ranks, 1000); }

JobFolder JobFolder::newest(const fs::path& folder, int* older) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) throw bad_input("{}: no such folder", folder.string());
  std::vector<fs::path> jobs;
  find_jobs(folder, 2, jobs);
  if (jobs.empty()) throw bad_input("{}: the folder holds no records", folder.string());
  if (older != nullptr) *older = static_cast<int>(jobs.size()) - 1;
  return JobFolder(*std::max_element(jobs.begin(), jobs.end(), [](const auto& a, const auto& b) {
    return a.filename() < b.filename();
  }));
}

fs::path JobFolder::round_file(int round) const { return path_ / fmt::format("round-{}", round); }
fs::path JobFolder::rank_file(int rank) const { return path_ / fmt::format("rank-{}.json", rank); }

bool JobFolder::create(const std::string& job, int size) const {
  return replace(path_ / mark_name, to_text(JobMark{record_version, job, size}));
}

bool JobFolder::save(const Record& record) const {
  return replace(rank_file(record.rank), to_text(record));
}

bool JobFolder::save(const SourceLines& lines) const {
  return lines.empty() || replace(path_ / lines_name, to_text(lines));
}

bool JobFolder::save_final(const std::string& records) const {
  return replace(path_ / final_name, records);
}

void JobFolder::remove(bool empty_parent_too) const {
  std::error_code ignored;
  if (fs::remove_all(path_, ignored) > 0 && empty_parent_too) rmdir(path_.parent_path().c_str());
}

bool JobFolder::claim(const std::string& name) const {
  std::error_code ignored;
  fs::create_directories(path_, ignored);
  const int handle = open((path_ / name).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (handle < 0) return errno != EEXIST;
  close(handle);
  return true;
}

bool JobFolder::claim_round(int round) const { return claim(round_file(round).filename()); }

int JobFolder::latest_round(int known) const {
  refresh(path_);
  while (present(round_file(known + 1))) ++known;
  return known;
}

bool JobFolder::decide(int round, const Verdict& verdict) const {
  return replace(round_file(round), to_text(verdict));
}

std::optional<Verdict> JobFolder::verdict(int round) const {
  refresh(path_);
  return parse_verdict(contents(round_file(round)));
}

Job JobFolder::gather(int round, double seconds, std::optional<Record> own) const {
  const JobMark mark = own ? JobMark{record_version, own->job, own->size}
                           : parse_mark(contents(path_ / mark_name)).value_or(JobMark{});
  Job job;
  job.name = mark.job;
  job.folder = path_;
  job.records.resize(mark.size);
  if (own) job.records[own->rank] = std::move(own);
  for (const Stopwatch watch;; std::this_thread::sleep_for(std::chrono::milliseconds(30))) {
    const bool last_look = watch.seconds() >= seconds;
    refresh(path_);
    job.lost.clear();
    for (int rank = 0; rank < mark.size; ++rank) {
      if (job.records[rank]) continue;
      std::optional<Record> record = parse_record(contents(rank_file(rank)));
      if (record && record->round >= round) {
        job.records[rank] = std::move(record);
      } else {
        job.lost.push_back(rank);
      }
    }
    if (job.lost.empty() || last_look) return job;
  }
}

std::optional<Job> JobFolder::snapshot() const {
  const std::optional<JobMark> mark = parse_mark(contents(path_ / mark_name));
  if (!mark) return std::nullopt;
  const double seconds = answer_seconds(mark->size);
  int round = latest_round(0);
  // The watchdogs attend to one round at a time.
  for (const Stopwatch watch; round > 0 && !verdict(round) && watch.seconds() < seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  const Outcome last = verdict(round).value_or(Verdict{}).outcome;
  if (last == Outcome::stopped || last == Outcome::ended) return std::nullopt;

  const bool leads = claim_round(++round);
  Job job = gather(round, seconds);
  if (job.lost.size() == job.records.size()) {
    std::error_code ignored;
    if (leads) fs::remove(round_file(round), ignored);
    return std::nullopt;
  }
  if (leads) decide(round, {Outcome::going_on, 0, job.lost});
  return job;
}

Job JobFolder::load() const {
  Stored stored = read_records(path_);
  Job job;
  job.folder = path_;
  job.lines = parse_lines(contents(path_ / lines_name)).value_or(SourceLines{});
  for (const Record& record : stored.records) job.name = std::max(job.name, record.job);
  if (const auto mark = parse_mark(contents(path_ / mark_name))) job.name = mark->job;
  const int round = adopt(std::move(stored.records), job);
  if (job.records.empty()) {
    throw bad_input("{}: {}", path_.string(),
                    stored.damaged.empty()
                        ? "the records are missing: the job was killed outright, or it still runs "
                          "(try `selvage snapshot`)"
                        : "every record is cut short or damaged");
  }
  if (!stored.damaged.empty()) {
    job.notes.push_back(fmt::format(
        "Ignored {}{}: cut short or damaged.", stored.damaged.front(),
        stored.damaged.size() > 1 ? fmt::format(" and {} more", stored.damaged.size() - 1) : ""));
  }

  // A missing record shows a lost rank only if that rank did not answer at the time.
  const std::optional<Verdict> decided = verdict(round);
  const bool terminated = std::any_of(job.records.begin(), job.records.end(), [](const auto& r) {
    return r && r->ending == Ending::terminated;
  });
  job.stopped = decided && decided->outcome == Outcome::stopped;
  for (int rank = 0; rank < static_cast<int>(job.records.size()); ++rank) {
    const bool silent = decided
                            ? std::count(decided->silent.begin(), decided->silent.end(), rank) > 0
                            : terminated && !present(rank_file(rank));
    // A suspended rank may answer after all, when the launcher wakes it to end it.
    if (silent && job.stopped) job.records[rank].reset();
    if (!job.records[rank] && silent) job.lost.push_back(rank);
  }
  return job;
}

}  // namespace selvage::diagnose

#include "lite/load_and_run/help.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <sstream>
#include <utility>

#include "dnn/core/error.h"

namespace wrenlite::tool {
namespace {

using Flag = gflags::CommandLineFlagInfo;

/// Flags are separated by spaces, and each may have '=' and a word for its value.
struct Group {
  const char* title;
  const char* common;
  const char* rare;
};

// A flag that is in no group comes last in --helpfull.
constexpr Group kGroups[] = {
    {"Inputs", "input=NAME:FILE dim=NAME=N shape=NAME:N,N", "seed=N batch_size=N"},
    {"Pictures and classes", "resize=N mean=M,M,M std=S,S,S labels=FILE", "white=W bgr top=N"},
    {"Inspecting and checking", "model_info verify expect=PATH save_outputs=DIR",
     "rtol=R atol=A disable_assert_throw"},
    {"Timing", "iter=N multithread=N thread=N precision=NAME cuda",
     "warmup_iter=N cpu_default multithread_default=N multi_thread_core_ids=N,N fast_run full_run "
     "fast_run_algo_policy=FILE"},
    {"Profiling", "layers trace=FILE report=FILE json",
     "max_layers=N profile=FILE profile_host=FILE get_static_mem_info=DIR"},
    {"Quantising", "quantize=FILE calibration=DIR keep_float=NAMES", "max_error=PERCENT"},
    {"Dumps", "",
     "io_dump=FILE io_dump_stdout io_dump_stderr bin_io_dump=DIR bin_out_dump=DIR verbose"},
    {"Loading", "", "cipher=NAME has_compression map_model"},
    {"Saving", "model_dump=FILE",
     "prepack_for=ISA,ISA layout_transform_dump=FILE dump_fitting_model=FILE "
     "packed_model_dump=FILE "
     "pack_info_json=FILE pack_cache=FILE pack_model_cryption=NAME pack_info_cryption=NAME"},
};

constexpr char kIntroduction[] = R"(Usage: load_and_run MODEL [flags]

Runs, checks and profiles an ONNX, .mge or .wren model. Inputs that are not given are seeded.

  load_and_run net.onnx --model_info                  Will it run?
  load_and_run net.onnx --verify --expect y.npy       Is the answer right?
  load_and_run net.onnx --layers --report net.html    Where does the time go?
  load_and_run net.onnx --input cat.jpg --resize 256 --labels classes.txt
)";

std::vector<Flag> all_flags() {
  std::vector<Flag> flags;
  gflags::GetAllFlags(&flags);
  return flags;
}

/// Not one of gflags' own, or one of MegEngine's that does nothing here.
bool has_effect(const Flag& flag) {
  return flag.filename.find("load_and_run/") != std::string::npos &&
         !flag.filename.ends_with("upstream_flags.cpp") && flag.name != "h";
}

/// The fewest insertions, deletions and changes of letters that turn one into the other.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

/// The flag that is a slip or two away from `name`, or else one that it is a part of; or "".
std::string nearest_flag(const std::string& name) {
  const size_t most_slips = name.size() < 5 ? 1 : 2;
  std::pair<size_t, std::string> best(SIZE_MAX, "");
  for (const Flag& flag : all_flags()) {
    const size_t distance = edit_distance(name, flag.name);
    const bool is_related = has_effect(flag) && name.size() > 2 &&
                            (flag.name.find(name) != name.npos || name.starts_with(flag.name));
    if (distance <= most_slips || is_related ||
        std::is_permutation(name.begin(), name.end(), flag.name.begin(), flag.name.end())) {
      best = std::min(best, {distance, flag.name});
    }
  }
  return best.second;
}

}  // namespace

void print_help(FILE* stream, bool in_full) {
  std::map<std::string, Flag> unlisted;
  for (const Flag& flag : all_flags()) {
    if (has_effect(flag)) unlisted[flag.name] = flag;
  }
  const auto print = [&](std::string usage, const Flag& flag) {
    if (const size_t sign = usage.find('='); sign != usage.npos) usage[sign] = ' ';
    fmt::print(stream, "  --{:{}} {}\n", usage, in_full ? 26 : 18, flag.description);
  };
  std::fputs(kIntroduction, stream);
  for (const Group& group : kGroups) {
    std::istringstream usages(fmt::format("{} {}", group.common, in_full ? group.rare : ""));
    if (in_full || *group.common != '\0') fmt::print(stream, "\n{}\n", group.title);
    for (std::string usage; usages >> usage;) {
      const auto entry = unlisted.extract(usage.substr(0, usage.find('=')));
      if (entry) print(usage, entry.mapped());
    }
  }
  if (in_full && !unlisted.empty()) {
    fmt::print(stream, "\nOther\n");
    for (const auto& [name, flag] : unlisted) print(name, flag);
  }
  fmt::print(
      stream, "\n{}\n",
      in_full
          ? "MegEngine's other tuning flags are accepted, and have no effect."
          : "--helpfull lists all flags. The status is 1 for an error, and 2 if a check fails.");
}

void check_flag_names(int argc, char** argv) {
  for (int i = 1; i < argc && argv[i] != std::string_view("--"); ++i) {
    const std::string_view argument = argv[i];
    if (argument.size() < 2 || argument[0] != '-') continue;
    const std::string_view spelling = argument.substr(0, argument.find('='));
    std::string name(spelling.substr(spelling.starts_with("--") ? 2 : 1));
    std::replace(name.begin(), name.end(), '-', '_');
    Flag flag;
    if (gflags::GetCommandLineFlagInfo(name.c_str(), &flag)) {
      // Its value may start with a dash.
      if (flag.type != "bool" && spelling == argument) ++i;
    } else if (!name.starts_with("no") || !gflags::GetCommandLineFlagInfo(&name[2], &flag)) {
      const std::string nearest = nearest_flag(name);
      fail("unknown command line flag '{}': {}", spelling,
           nearest.empty() ? "see --help" : fmt::format("did you mean --{}?", nearest));
    }
  }
}

}  // namespace wrenlite::tool

// Never run: its templates give addresses with deep chains of inlined calls.
#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace census {

struct Word {
  std::string text;
  size_t count;
};

template <typename Table> std::vector<Word> rank(const std::deque<std::string> &texts) {
  Table counts;
  for (const auto &text : texts) {
    counts[text]++;
  }
  std::vector<Word> words;
  words.reserve(counts.size());
  for (const auto &entry : counts) {
    words.push_back({entry.first, entry.second});
  }
  std::stable_sort(words.begin(), words.end(),
                   [](const Word &a, const Word &b) { return a.count > b.count; });
  return words;
}

} // namespace census

int main(int argc, char **argv) {
  const auto texts = std::make_shared<std::deque<std::string>>(argv, argv + argc);
  const std::function<size_t()> difference = [texts] {
    return census::rank<std::map<std::string, size_t>>(*texts).size() -
           census::rank<std::unordered_map<std::string, size_t>>(*texts).size();
  };
  return difference() != 0;
}

/* A stable sort of items, in rounds. Each round radix sorts the items that are still tied, by a
 * word that holds the number of their tie and the next few bytes of their keys. */
#include "device.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace {

/* After this many rounds, or with this few left, comparing whole keys is quicker. */
constexpr unsigned MAX_ROUNDS = 16;
constexpr size_t FEW = 16 << 10;

/* The items still tied, in order. Before the first round that is all of them, as one tie. */
struct Tied {
  uint32_t count, ties;
  Item *d_items;
  uint32_t *d_ties;   /* the number of each one's tie, from 1 */
  uint32_t *d_places; /* where the first, second... of them belong in the result */
  size_t depth;       /* keys in one tie agree this far */
};

__device__ uint32_t tie_of(const Tied &tied, size_t i) { return tied.d_ties ? tied.d_ties[i] : 1; }

/* How far beyond the depth all neighbours in a tie agree, complemented. A thread that finds no
 * agreement at all ends the search for the others. */
__global__ void find_agreement(Tied tied, uint32_t *d_agreement) {
  uint32_t least = UINT32_MAX;
  for (size_t i = thread_index() + 1; i < tied.count; i += static_cast<size_t>(gridDim.x) * BLOCK) {
    uint32_t known = ~__ldcg(d_agreement);
    if (!known)
      return;
    if (tie_of(tied, i) != tie_of(tied, i - 1))
      continue;
    Span a = item_key(tied.d_items[i - 1]), b = item_key(tied.d_items[i]);
    size_t limit = LESSER(LESSER(a.size, b.size) - tied.depth, LESSER(least, known));
    least = static_cast<uint32_t>(common_prefix(a.bytes + tied.depth, b.bytes + tied.depth, limit));
    if (least < known && least < ~__ldcg(d_agreement))
      atomicMax(d_agreement, ~least);
  }
}

__global__ void load_words(Tied tied, unsigned width, uint64_t *d_words) {
  size_t i = thread_index();
  if (i < tied.count)
    d_words[i] = static_cast<uint64_t>(tie_of(tied, i) - 1) << (8 * width + 3) |
                 key_word(item_key(tied.d_items[i]), tied.depth, width);
}

/* 1 for an item that is still tied, and 1 in the upper half for the first of a tie. */
__device__ uint64_t tie_flags(const uint64_t *d_words, size_t i, size_t count, unsigned width) {
  uint64_t word = d_words[i];
  bool follows = i && d_words[i - 1] == word, leads = i + 1 < count && d_words[i + 1] == word;
  if (!key_goes_on(word, width) || !(follows || leads))
    return 0;
  return 1 | static_cast<uint64_t>(!follows) << 32;
}

__global__ void flag_ties(const uint64_t *d_words, uint32_t count, unsigned width,
                          uint64_t *d_flags) {
  size_t i = thread_index();
  if (i < count)
    d_flags[i] = tie_flags(d_words, i, count, width);
}

/* Sends each sorted item to its place in the result, or on to the next round. */
__global__ void pass_on(Tied tied, const Item *d_sorted, const uint64_t *d_sums, Item *d_result,
                        Tied next) {
  size_t i = thread_index();
  if (i >= tied.count)
    return;
  uint32_t place = tied.d_places ? tied.d_places[i] : static_cast<uint32_t>(i);
  uint64_t sums = d_sums[i], before = i ? d_sums[i - 1] : 0;
  if (sums == before) {
    d_result[place] = d_sorted[i];
    return;
  }
  uint32_t at = static_cast<uint32_t>(before);
  next.d_items[at] = d_sorted[i], next.d_ties[at] = sums >> 32, next.d_places[at] = place;
}

struct ByTieAndKey {
  size_t depth;
  __device__ bool operator()(const ulonglong2 &a, const ulonglong2 &b) const {
    if (a.x != b.x)
      return a.x < b.x;
    Span p = item_key(reinterpret_cast<Item>(a.y)), q = item_key(reinterpret_cast<Item>(b.y));
    return span_compare(span_of(p.bytes + depth, p.size - depth),
                        span_of(q.bytes + depth, q.size - depth)) < 0;
  }
};

__global__ void pair_with_ties(Tied tied, ulonglong2 *d_pairs) {
  size_t i = thread_index();
  if (i < tied.count)
    d_pairs[i] = make_ulonglong2(tie_of(tied, i), reinterpret_cast<uintptr_t>(tied.d_items[i]));
}

__global__ void place_pairs(Tied tied, const ulonglong2 *d_pairs, Item *d_result) {
  size_t i = thread_index();
  if (i < tied.count)
    d_result[tied.d_places ? tied.d_places[i] : i] = reinterpret_cast<Item>(d_pairs[i].y);
}

void finish_by_comparing(Worker *worker, Arena *arena, const Tied &tied, Item *d_result) {
  ulonglong2 *d_pairs = take<ulonglong2>(arena, tied.count);
  launch(worker, pair_with_ties, blocks_for(tied.count), tied, d_pairs);
  run_cub(arena, "sorting", [&](void *d_storage, size_t &size) {
    return cub::DeviceMergeSort::StableSortKeys(d_storage, size, d_pairs, tied.count,
                                                ByTieAndKey{tied.depth}, stream_of(worker));
  });
  launch(worker, place_pairs, blocks_for(tied.count), tied, d_pairs, d_result);
}

void skip_agreement(Worker *worker, Tied &tied) {
  uint32_t *d_agreement = take<uint32_t>(worker, 1);
  gpu_clear(worker, d_agreement, sizeof *d_agreement);
  launch(worker, find_agreement, LESSER(blocks_for(tied.count), resident_blocks()), tied,
         d_agreement);
  tied.depth += ~fetch(worker, d_agreement);
}

/* The next round's lists go to `lists`, and all else to `arena`. */
Tied sort_round(Worker *worker, Arena *arena, Arena *lists, Tied tied, Item *d_result) {
  uint32_t count = tied.count;
  unsigned blocks = blocks_for(count),
           tie_bits = tied.ties > 1 ? 32 - __builtin_clz(tied.ties - 1) : 0;
  unsigned width = (61 - tie_bits) / 8;
  cub::DoubleBuffer<uint64_t> words(take<uint64_t>(arena, count), take<uint64_t>(arena, count));
  cub::DoubleBuffer<Item> items(tied.d_items, take<Item>(arena, count));
  launch(worker, load_words, blocks, tied, width, words.Current());
  run_cub(arena, "sorting", [&](void *d_storage, size_t &size) {
    return cub::DeviceRadixSort::SortPairs(d_storage, size, words, items, count, 0,
                                           tie_bits + 8 * width + 3, stream_of(worker));
  });
  uint64_t *d_sums = words.Alternate();
  launch(worker, flag_ties, blocks, words.Current(), count, width, d_sums);
  uint64_t sums = sum_in_place(worker, d_sums, count);
  Tied next = {static_cast<uint32_t>(sums), static_cast<uint32_t>(sums >> 32)};
  next.d_items = take<Item>(lists, next.count);
  next.d_ties = take<uint32_t>(lists, next.count);
  next.d_places = take<uint32_t>(lists, next.count);
  next.depth = tied.depth + width;
  launch(worker, pass_on, blocks, tied, items.Current(), d_sums, d_result, next);
  return next;
}

template <typename Word>
void *sort_plain(Worker *worker, void *d_words, void *d_spare, size_t count) {
  cub::DoubleBuffer<Word> words(static_cast<Word *>(d_words), static_cast<Word *>(d_spare));
  run_cub(&worker->scratch, "sorting", [&](void *d_storage, size_t &size) {
    return cub::DeviceRadixSort::SortKeys(d_storage, size, words, count, 0, 8 * sizeof(Word),
                                          stream_of(worker));
  });
  return words.Current();
}

} // namespace

void gpu_sort(Worker *worker, Item *d_items, size_t count) {
  Arena work = {worker->scratch.memory}, lists = work, next_lists = work;
  Tied tied = {static_cast<uint32_t>(count), 1, d_items, nullptr, nullptr, 0};
  for (unsigned round = 0; round < MAX_ROUNDS && tied.count > FEW; round++) {
    skip_agreement(worker, tied);
    tied = sort_round(worker, &work, &next_lists, tied, d_items);
    gpu_wait(worker);
    arena_free(&work), arena_free(&lists);
    arena_adopt(&lists, &next_lists);
  }
  if (tied.count)
    finish_by_comparing(worker, &work, tied, d_items);
  gpu_wait(worker);
  arena_free(&work), arena_free(&lists);
}

void *gpu_sort_words(Worker *worker, void *d_words, void *d_spare, size_t count, unsigned size) {
  return size == 8 ? sort_plain<uint64_t>(worker, d_words, d_spare, count)
                   : sort_plain<uint32_t>(worker, d_words, d_spare, count);
}

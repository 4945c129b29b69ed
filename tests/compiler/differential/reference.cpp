#include "reference.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <list>
#include <memory>
#include <sstream>

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using Triple = std::array<size_t, 3>;
using Entry = void (*)(void **buffers, int32_t count);

/// Runs one work-group at a time, which lets local variables be static ones.
class Machine {
public:
  Machine(const Range &range, std::function<void()> kernel) : range(range), kernel_(std::move(kernel)) {
    current = this;
  }

  void run() {
    forEach({range.groups(0), range.groups(1), range.groups(2)}, [&](const Triple &id) {
      group = id;
      for (unsigned axis = 0; axis < 3; ++axis)
        localSize[axis] = std::min(range.local[axis], range.global[axis] - group[axis] * range.local[axis]);
      runGroup();
    });
  }

  const Triple &localId() const { return running_->id; }

  void barrier() {
    running_->isWaiting = true;
    swapcontext(&running_->context, &scheduler_);
  }

  static inline Machine *current = nullptr;
  const Range range;
  Triple group{}, localSize{};

private:
  static constexpr size_t stackBytes = 1 << 20;

  struct Item {
    Triple id;
    bool isWaiting = false;
    ucontext_t context{};
  };

  static void forEach(const Triple &size, const std::function<void(const Triple &)> &visit) {
    for (size_t z = 0; z < size[2]; ++z)
      for (size_t y = 0; y < size[1]; ++y)
        for (size_t x = 0; x < size[0]; ++x) visit({x, y, z});
  }

  void runGroup() {
    std::list<Item> items;
    forEach(localSize, [&](const Triple &id) {
      char *stack = &stacks_[items.size() * stackBytes];
      ucontext_t &context = items.emplace_back(Item{id}).context;
      getcontext(&context);
      context.uc_stack = {.ss_sp = stack, .ss_size = stackBytes};
      context.uc_link = &scheduler_;
      makecontext(&context, [] { current->kernel_(); }, 0);
    });
    while (!items.empty()) {
      for (Item &item : items) {
        running_ = &item;
        item.isWaiting = false;
        swapcontext(&scheduler_, &item.context);
      }
      items.remove_if([](const Item &item) { return !item.isWaiting; });
    }
  }

  std::function<void()> kernel_;
  std::unique_ptr<char[]> stacks_ = std::make_unique_for_overwrite<char[]>(range.groupItems() * stackBytes);
  ucontext_t scheduler_{};
  Item *running_ = nullptr;
};

std::string hostSource(const Case &test) {
  std::string text, arguments;
  for (const char *type : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"})
    for (int width : {2, 3, 4, 8, 16})
      text += fmt::format("LOAD({0}, {1}) STORE({0}, {1})\n"
                          "#define convert_{0}{1}(x) __builtin_convertvector(x, {0}{1})\n",
                          type, width);
  for (const char *type : {"char", "short", "int", "long"})
    for (const char *sign : {"", "u"}) {
      std::string limits =
          *sign ? fmt::format("0, (u{})-1", type) : fmt::format("-1L - (long)((u{0})-1 / 2), (u{0})-1 / 2", type);
      text += fmt::format("#define convert_{0}{1}(x) (({0}{1})(x))\n"
                          "#define convert_{0}{1}_sat(x) (({0}{1})saturate(x, {2}))\n",
                          sign, type, limits);
      for (int width : {2, 3, 4, 8, 16})
        text += fmt::format("#define convert_{0}{1}{2}_sat(x) SATURATE({0}{1}{2}, {2}, x, {3})\n", sign, type, width,
                            limits);
    }
  for (size_t index = 0; index < test.buffers.size(); ++index) arguments += fmt::format("buffers[{}], ", index);
  return text + test.source +
         fmt::format("void entry(global void **buffers, int count) {{ test({}count); }}\n", arguments);
}

void runClang(std::vector<const char *> arguments) {
  arguments.insert(arguments.begin(), {CLANG, "-target", TRIPLE, "-O0", "-w", "-fPIC", "-fsigned-char"});
  arguments.push_back(nullptr);
  pid_t clang = 0;
  int status = -1;
  if (posix_spawn(&clang, CLANG, nullptr, nullptr, const_cast<char **>(arguments.data()), environ) == 0)
    waitpid(clang, &status, 0);
  if (status != 0) throw std::runtime_error("Clang cannot build the reference");
}

Entry compile(const Case &test, const fs::path &folder) {
  const fs::path source = folder / "reference.cl", ir = folder / "reference.ll", library = folder / "reference.so";
  std::ofstream(source) << hostSource(test);
  const char *checks = "-fsanitize=signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,array-bounds";
  runClang({test.standard.c_str(), "-cl-no-stdinc", "-mno-outline-atomics", "-Xclang", "-cl-ext=+all",
            "-ffp-contract=off", "-include", PRELUDE, checks, "-fsanitize-trap=all", "-S", "-emit-llvm", source.c_str(),
            "-o", ir.c_str()});
  // Arm's code generator refuses the calling convention of kernels.
  constexpr std::string_view convention = "spir_kernel";
  std::string text = (std::ostringstream() << std::ifstream(ir).rdbuf()).str();
  std::ofstream(ir) << text.erase(text.find(convention), convention.size());
  runClang({"-shared", "-nostdlib", "-fuse-ld=lld", ir.c_str(), "-o", library.c_str()});
  void *handle = dlopen(library.c_str(), RTLD_NOW);
  if (!handle) throw std::runtime_error(dlerror());
  return reinterpret_cast<Entry>(dlsym(handle, "entry"));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are OpenCL's names.
#pragma GCC visibility push(default)
extern "C" {
size_t get_global_size(unsigned axis) { return Machine::current->range.global[axis]; }
size_t get_global_offset(unsigned axis) { return Machine::current->range.offset[axis]; }
size_t get_local_id(unsigned axis) { return Machine::current->localId()[axis]; }
size_t get_local_size(unsigned axis) { return Machine::current->localSize[axis]; }
size_t get_group_id(unsigned axis) { return Machine::current->group[axis]; }
size_t get_global_id(unsigned axis) {
  return get_global_offset(axis) + get_group_id(axis) * Machine::current->range.local[axis] + get_local_id(axis);
}
void barrier(unsigned /*flags*/) { Machine::current->barrier(); }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

void runReference(Case &test, const fs::path &folder) {
  // Nothing but the host's 16-byte vectors is used, so a string's memory is aligned well enough.
  std::vector<void *> buffers(test.buffers.size());
  std::ranges::transform(test.buffers, buffers.begin(), [](Buffer &buffer) { return buffer.bytes.data(); });
  Entry entry = compile(test, folder);
  Machine(test.range, [&] { entry(buffers.data(), test.count); }).run();
}

} // namespace weft::test

// Random graphs of commands over several queues and devices give what the same commands give one after the other.
#include "api/contract.h"
#include "harness/command_buffer.h"

#include <random>

namespace weft::test {
namespace {

/// Cells of a buffer, each of which is also a sub-buffer.
constexpr size_t cells = 8, cellInts = 32, cellBytes = cellInts * sizeof(int);

struct Step {
  enum Kind { Fill, Copy, Mix } kind;
  size_t queue, source, target;
  int value;
  std::vector<size_t> waits; ///< Only the earlier steps that it conflicts with, so that the others run at once.

  bool reads(size_t cell) const { return kind != Fill && source == cell; }

  void applyTo(Ints &model) const {
    for (size_t index = 0; index < cellInts; ++index) {
      int from = model[source * cellInts + index], &to = model[target * cellInts + index];
      to = kind == Fill ? value : kind == Copy ? from : (to * 3 + from + value) % 1009;
    }
  }
};

std::vector<Step> randomSteps(unsigned seed, size_t queues) {
  std::mt19937 random(seed);
  std::vector<Step> steps(40);
  for (size_t index = 0; index < steps.size(); ++index) {
    Step &step = steps[index];
    step = {Step::Kind(std::min<unsigned>(random() % 6, Step::Mix)), random() % queues, random() % cells};
    step.target = (step.source + 1 + random() % (cells - 1)) % cells;
    step.value = static_cast<int>(random() % 1000);
    for (size_t earlier = 0; earlier < index; ++earlier)
      if (steps[earlier].target == step.target || step.reads(steps[earlier].target) ||
          steps[earlier].reads(step.target))
        step.waits.push_back(earlier);
  }
  return steps;
}

template <class Token> std::vector<Token> tokensOf(const Step &step, const std::vector<Token> &all) {
  std::vector<Token> chosen(step.waits.size());
  std::ranges::transform(step.waits, chosen.begin(), [&](size_t earlier) { return all[earlier]; });
  return chosen;
}

struct Machine {
  std::vector<cl::CommandQueue> queues;
  cl::Buffer whole;
  cl::Kernel mix;
  std::vector<cl::Buffer> parts;

  void enqueue(const std::vector<Step> &steps) {
    std::vector<cl::Event> events;
    for (const Step &step : steps) {
      std::vector<cl::Event> waits = tokensOf(step, events);
      cl::Event *done = &events.emplace_back();
      const cl::CommandQueue &queue = queues[step.queue];
      setArguments(mix, parts[step.source], parts[step.target], step.value);
      if (step.kind == Step::Fill) queue.enqueueFillBuffer(parts[step.target], step.value, 0, cellBytes, &waits, done);
      if (step.kind == Step::Copy)
        queue.enqueueCopyBuffer(whole, whole, step.source * cellBytes, step.target * cellBytes, cellBytes, &waits,
                                done);
      if (step.kind == Step::Mix) queue.enqueueNDRangeKernel(mix, cl::NullRange, cellInts, cl::NullRange, &waits, done);
    }
    cl::Event::waitForEvents(events);
  }

  CommandBuffer record(const std::vector<Step> &steps) {
    CommandBuffer commands(queues);
    SyncPoints points;
    for (const Step &step : steps) {
      Place place{tokensOf(step, points), queues[step.queue]()};
      setArguments(mix, parts[step.source], parts[step.target], step.value);
      points.push_back(step.kind == Step::Fill   ? commands.fill(parts[step.target], step.value, 0, cellBytes, place)
                       : step.kind == Step::Copy ? commands.copy(whole, whole, step.source * cellBytes,
                                                                 step.target * cellBytes, cellBytes, place)
                                                 : commands.launch(mix, cellInts, place).point);
    }
    commands.finalize();
    return commands;
  }
};

TEST_P(TwoDevices, RandomGraphsMatchASequentialModelWhetherEnqueuedReplayedOrRemapped) {
  Ints model = countFrom(0, cells * cellInts);
  Machine machine{.whole = buffer(model), .mix = kernel(R"(
    kernel void test(constant int *from, global int *to, int value) {
      size_t i = get_global_id(0);
      to[i] = (to[i] * 3 + from[i] + value) % 1009;
    })")};
  for (size_t cell = 0; cell < cells; ++cell)
    machine.parts.push_back(subBuffer(machine.whole, cell * cellBytes, cellBytes));
  std::vector<cl::CommandQueue> onOneDevice;
  for (cl_command_queue_properties flags : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE})
    for (const cl::Device &each : devices) {
      machine.queues.emplace_back(context, each, flags);
      onOneDevice.emplace_back(context, device, flags);
    }

  for (unsigned seed = 0; seed < 25; ++seed) {
    std::vector<Step> steps = randomSteps(seed, machine.queues.size());
    machine.enqueue(steps);
    CommandBuffer spread = machine.record(steps);
    spread.enqueue({spread.remap(onOneDevice).enqueue({spread.enqueue()})}).wait();
    // Fewer queues, or more.
    std::vector<cl::CommandQueue> offered(machine.queues.begin() + seed % machine.queues.size(), machine.queues.end());
    if (seed % 2) offered.insert(offered.end(), onOneDevice.begin(), onOneDevice.end());
    spread.remap(offered, nullptr, true).enqueue().wait();
    for (int round = 0; round < 5; ++round)
      for (const Step &step : steps) step.applyTo(model);
    ASSERT_EQ(read(machine.whole), model) << "seed " << seed;
  }
}

} // namespace
} // namespace weft::test

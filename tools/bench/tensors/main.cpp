// Weft's side of the scripts. For each line "CASE FILE" it times that case on the file's tensors, and saves the result.
#include <weft/tensors.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

namespace {

using namespace weft::tensor;
using Inputs = std::map<std::string, Tensor>;
using Work = std::function<Tensor()>;

constexpr std::chrono::duration<double> turn{0.2};

/// Returns the loss.
Work trainingStep(const Inputs &in) {
  std::vector<Tensor> parameters;
  for (const char *name : {"w1", "b1", "w2", "b2"}) parameters.push_back(in.at(name).requires_grad_());
  return [=, optimizer = Sgd(parameters, {.lr = 0.01})] {
    optimizer.zero_grad();
    Tensor hidden = relu(matmul(in.at("x"), in.at("w1").t()) + in.at("b1"));
    Tensor loss = cross_entropy(matmul(hidden, in.at("w2").t()) + in.at("b2"), in.at("y"));
    loss.backward();
    optimizer.step();
    return loss;
  };
}

Work sparseWork(const std::string &name, const Inputs &in) {
  SparseTensor x = sparse_coo_tensor(in.at("indices"), in.at("x"), in.at("sizes").to_vector<int64_t>());
  Tensor y = in.at("y");
  if (name == "csr_times_vector") return [y, csr = x.to_sparse_csr()] { return matmul(csr, y); };
  if (name == "coo_to_csr")
    return [x, csr = std::make_shared<SparseTensor>(x)] { return (*csr = x.to_sparse_csr()).values(); };
  if (name != "submanifold") throw std::runtime_error("there is no case " + name);
  // A new tensor each time, so that its table of pairs is built each time.
  return [=] { return submanifold_conv3d(sparse_coo_tensor(in.at("indices"), in.at("x"), x.sizes()), y).values(); };
}

Work workFor(const std::string &name, const Inputs &in) {
  if (in.contains("indices")) return sparseWork(name, in);
  Tensor x = in.at("x"), y = in.contains("y") ? in.at("y") : Tensor();
  if (name.starts_with("gemm")) return [=] { return matmul(x, y); };
  if (name == "conv2d") return [=] { return conv2d(x, y, {}, {.padding = {1}}); };
  if (name == "softmax") return [=] { return softmax(x, 1); };
  if (name == "sum") return [=] { return x.sum(); };
  if (name == "chain") return [=] { return sigmoid(relu(x * y + x) * 0.5); };
  if (name == "mlp") return trainingStep(in);
  if (name != "mlp_graph") throw std::runtime_error("there is no case " + name);
  Work step = trainingStep(in);
  Tensor loss;
  Graph graph([&] { loss = step(); });
  return [=] { return graph.replay(), loss; };
}

/// The median, in seconds.
double timeOf(const Work &work) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::chrono::duration<double>> times;
  for (auto begin = Clock::now(); times.size() < 3 || Clock::now() - begin < turn;) {
    auto start = Clock::now();
    // A result that nobody holds would not be computed.
    Tensor result = work();
    Stream::current().synchronize();
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  return times[times.size() / 2].count();
}

/// Unlike getrusage, this leaves out the parent's memory at the fork.
double peakMebibytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

} // namespace

int main() try {
  for (std::string name, path; std::cin >> name >> std::ws && std::getline(std::cin, path);) {
    Work work = workFor(name, load_safetensors(path));
    save_npy(path + ".npy", work());
    std::cout << timeOf(work) << " " << peakMebibytes() << "\n" << std::flush;
  }
  return 0;
} catch (const std::exception &error) {
  std::cerr << "weft-tensor-bench: " << error.what() << "\n";
  return 1;
}

#include "devices/remote/wire/fabric.h"

#include "devices/remote/wire/key.h"
#include "support/shared_library.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstring>
#include <deque>
#include <shared_mutex>

namespace weft::remote {
namespace {

/// Room for the address of any provider.
constexpr size_t nameBytes = 256;

/// libfabric and its providers install signal handlers as they start. This puts back those of the application.
class KeptSignals {
public:
  KeptSignals() {
    for (int number = 1; number < NSIG; ++number) sigaction(number, nullptr, &actions_[number]);
  }
  KeptSignals(const KeptSignals &) = delete;
  ~KeptSignals() {
    struct sigaction now{};
    for (int number = 1; number < NSIG; ++number)
      if (sigaction(number, nullptr, &now) == 0 && now.sa_handler != actions_[number].sa_handler)
        sigaction(number, &actions_[number], nullptr);
  }

private:
  std::array<struct sigaction, NSIG> actions_{};
};

/// libfabric tears itself down as the process exits, while a session may still be at work. Each call holds this
/// lock shared, and exit waits for them.
struct Lifetime {
  std::shared_mutex mutex;
  bool isOver = false;
} &lifetime = *new Lifetime;

std::shared_lock<std::shared_mutex> enterFabric() {
  std::shared_lock lock(lifetime.mutex);
  require(!lifetime.isOver, CL_OUT_OF_RESOURCES, "the process is ending");
  return lock;
}

// The other functions are inline, and go through tables.
#define WEFT_FABRIC_FUNCTIONS(X) X(fi_dupinfo) X(fi_fabric) X(fi_freeinfo) X(fi_getinfo) X(fi_strerror)

struct Libfabric {
  WEFT_FABRIC_FUNCTIONS(WEFT_DECLARE_FUNCTION)
};

const Libfabric &libfabric() {
  static const Libfabric table = [] {
    const SharedLibrary library("libfabric.so.1", "libfabric");
    Libfabric functions{};
    WEFT_FABRIC_FUNCTIONS(WEFT_FIND_FUNCTION)
    static const pid_t owner = getpid();
    std::atexit([] {
      if (getpid() != owner) return;
      std::lock_guard lock(lifetime.mutex);
      lifetime.isOver = true;
    });
    return functions;
  }();
  return table;
}

void checkFabric(ssize_t result, const char *action) {
  if (result < 0)
    fail(CL_OUT_OF_RESOURCES, "libfabric cannot {}: {}", action, libfabric().fi_strerror(static_cast<int>(-result)));
}

using Info = std::unique_ptr<fi_info, void (*)(fi_info *)>;

Info findProvider(const std::string &provider, const char *host) {
  const Info hints(libfabric().fi_dupinfo(nullptr), libfabric().fi_freeinfo);
  if (!hints) throw std::bad_alloc();
  hints->caps = FI_RMA | FI_READ | FI_REMOTE_READ;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->fabric_attr->prov_name = strdup(provider.c_str());
  fi_info *found = nullptr;
  const int result = libfabric().fi_getinfo(FI_VERSION(1, 9), host, nullptr, host ? FI_SOURCE : 0, hints.get(), &found);
  require(result == 0, CL_OUT_OF_RESOURCES, "libfabric has no provider '{}' that can read remote memory{}{}", provider,
          host ? " at " : "", host ? host : "");
  return {found, libfabric().fi_freeinfo};
}

struct CloseFid {
  void operator()(auto *object) const { fi_close(&object->fid); }
};
template <class Object> using Fid = std::unique_ptr<Object, CloseFid>;

/// Calls `function(arguments..., &object, nullptr)`.
template <class Object> Fid<Object> openFid(const char *action, auto *function, auto... arguments) {
  Object *object = nullptr;
  checkFabric(function(arguments..., &object, nullptr), action);
  return Fid<Object>(object);
}

} // namespace

/// The members close from the last to the first.
struct Fabric::State {
  struct Read {
    fi_context2 context; ///< First, so that a completion points at the read.
    notice::Window window;
    std::span<char> room;
    Fid<fid_mr> registration;
    bool hasEnded = false;
  };

  Fid<fid_mr> enroll(const void *start, size_t size, uint64_t access) const {
    // A provider that lets us choose the key gets one that cannot be guessed.
    std::array<uint8_t, 8> key{};
    fillRandomly(std::span(key).first(std::min(info->domain_attr->mr_key_size, key.size())));
    Fid<fid_mr> region = openFid<fid_mr>("register memory", fi_mr_reg, domain.get(), start, size, access, 0,
                                         std::bit_cast<uint64_t>(key), 0);
    if (info->domain_attr->mr_mode & FI_MR_ENDPOINT) {
      checkFabric(fi_mr_bind(region.get(), &endpoint->fid, 0), "register memory");
      checkFabric(fi_mr_enable(region.get()), "register memory");
    }
    return region;
  }

  void post() {
    for (; posted < reads.size(); ++posted) {
      auto &[context, window, room, registration, hasEnded] = reads[posted];
      const ssize_t result =
          fi_read(endpoint.get(), room.data(), room.size(), registration ? fi_mr_desc(registration.get()) : nullptr,
                  peer, window.address, window.key, &context);
      if (result == -FI_EAGAIN) return;
      checkFabric(result, "start a read");
    }
  }

  /// False if there was no completion.
  bool collect() const {
    fi_cq_entry entry{};
    const ssize_t result = fi_cq_read(completions.get(), &entry, 1);
    if (result == -FI_EAGAIN) return false;
    if (fi_cq_err_entry failure{}; result == -FI_EAVAIL && fi_cq_readerr(completions.get(), &failure, 0) > 0)
      checkFabric(-std::abs(failure.err), "finish a read");
    checkFabric(result, "finish a read");
    static_cast<Read *>(entry.op_context)->hasEnded = true;
    return true;
  }

  Info info;
  Fid<fid_fabric> fabric;
  Fid<fid_domain> domain;
  Fid<fid_av> addresses;
  Fid<fid_cq> completions;
  std::deque<Fid<fid_mr>> exposed;
  std::deque<Read> reads;
  size_t posted = 0; ///< Reads at the front that the provider has.
  Fid<fid_ep> endpoint;
  fi_addr_t peer = FI_ADDR_NOTAVAIL;
};

Fabric::Fabric(const std::string &provider, const std::string &host) {
  constexpr const char *action = "open an endpoint";
  static std::mutex opening;
  const std::lock_guard alone(opening);
  const auto lock = enterFabric();
  const KeptSignals signals;
  Info info = findProvider(provider, nullptr);
  if (std::ranges::count(std::array<uint32_t, 3>{FI_SOCKADDR, FI_SOCKADDR_IN, FI_SOCKADDR_IN6}, info->addr_format))
    info = findProvider(provider, host.c_str());
  state_ = std::make_unique<State>(std::move(info));
  State &state = *state_;
  fi_av_attr table{.count = 2};
  fi_cq_attr queue{.format = FI_CQ_FORMAT_CONTEXT};
  state.fabric = openFid<fid_fabric>(action, libfabric().fi_fabric, state.info->fabric_attr);
  state.domain = openFid<fid_domain>(action, fi_domain, state.fabric.get(), state.info.get());
  state.addresses = openFid<fid_av>(action, fi_av_open, state.domain.get(), &table);
  state.completions = openFid<fid_cq>(action, fi_cq_open, state.domain.get(), &queue);
  state.endpoint = openFid<fid_ep>(action, fi_endpoint, state.domain.get(), state.info.get());
  checkFabric(fi_ep_bind(state.endpoint.get(), &state.addresses->fid, 0), action);
  checkFabric(fi_ep_bind(state.endpoint.get(), &state.completions->fid, FI_TRANSMIT | FI_RECV), action);
  checkFabric(fi_enable(state.endpoint.get()), action);
}

Fabric::~Fabric() {
  const std::shared_lock lock(lifetime.mutex);
  lifetime.isOver ? void(state_.release()) : state_.reset(); // NOLINT(bugprone-unused-return-value)
}

Bytes Fabric::name() const {
  const auto lock = enterFabric();
  Bytes name(nameBytes, '\0');
  size_t size = name.size();
  checkFabric(fi_getname(&state_->endpoint->fid, name.data(), &size), "name an endpoint");
  return name;
}

void Fabric::connect(const Bytes &peer) {
  const auto lock = enterFabric();
  require(peer.size() == nameBytes &&
              fi_av_insert(state_->addresses.get(), peer.c_str(), 1, &state_->peer, 0, nullptr) == 1,
          CL_OUT_OF_RESOURCES, "libfabric cannot reach the other side");
}

void Fabric::conceal() const {
  constexpr std::string_view scheme = "fi_shm://";
  if (const Bytes own = name(); own.starts_with(scheme)) shm_unlink(own.c_str() + scheme.size());
}

notice::Window Fabric::expose(std::string_view bytes) {
  const auto lock = enterFabric();
  const Fid<fid_mr> &region = state_->exposed.emplace_back(state_->enroll(bytes.data(), bytes.size(), FI_REMOTE_READ));
  const bool takesAddresses = state_->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR;
  return {takesAddresses ? reinterpret_cast<uintptr_t>(bytes.data()) : 0, fi_mr_key(region.get()), bytes.size()};
}

void Fabric::withdraw() {
  const auto lock = enterFabric();
  state_->exposed.pop_front();
}

void Fabric::read(const notice::Window &window, std::span<char> room) {
  const auto lock = enterFabric();
  const bool needsRegistration = state_->info->domain_attr->mr_mode & FI_MR_LOCAL;
  state_->reads.push_back(
      {{}, window, room, needsRegistration ? state_->enroll(room.data(), room.size(), FI_READ) : nullptr});
  state_->post();
}

size_t Fabric::progress() {
  const auto lock = enterFabric();
  State &state = *state_;
  do state.post();
  while (state.collect());
  size_t count = 0;
  for (; !state.reads.empty() && state.reads.front().hasEnded; ++count, --state.posted) state.reads.pop_front();
  return count;
}

} // namespace weft::remote

#include "devices/remote/device.h"

#include "devices/remote/memory.h"
#include "devices/remote/program.h"
#include "support/clock.h"
#include "support/log.h"
#include "support/thread.h"

namespace weft::remote {
namespace {

/// Takes away what needs the device to be in this process.
driver::Capabilities offered(driver::Capabilities has) {
  // Equal CPUs of two servers have one UUID. The server chooses the local size, at the launch.
  for (const char *name : {"cl_khr_device_uuid", "cl_khr_suggested_local_work_size", "cl_weft_assist"})
    std::erase_if(has.extensions, [&](const driver::Feature &extension) { return extension.name == name; });
  has.sharedVirtualMemory &= CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  has.deviceAddresses = has.copiesSharedMemory = has.sharedVirtualMemory != 0;
  has.sharesHostMemory = has.nativeKernels = has.checksKernels = has.survivesFork = false;
  has.maxSubDevices = 0;
  return has;
}

/// Something that the server keeps for as long as this lives.
class Lease {
public:
  explicit Lease(Session &session) : session(session), id(session.newId()) {}
  Lease(const Lease &) = delete;
  ~Lease() { session.release(id); }

  Session &session;
  const Id id;
};

struct Image final : driver::Image {
  explicit Image(Session &session) : lease(session) {}
  uint64_t argument() const override { return lease.id; }
  Lease lease;
};

struct PlannedGraph final : Graph {
  explicit PlannedGraph(Session &session) : lease(session) { id = lease.id; }
  Lease lease;
};

struct Fence final : Task {
  Fence(Session &session, const driver::Command &command, driver::Observer &observer)
      : Task(command, observer), session(session) {}
  void assist() override { session.assist(*this); }
  Session &session;
};

/// The last context of a lost session may end on that session's loop, which cannot stop itself.
struct Retire {
  void operator()(Session *session) const try {
    startThread("weft-network", [session] { delete session; });
  } catch (const std::exception &error) {
    log(error.what());
  }
};

/// One session with a server's device. Once that is lost, `reopen` makes another of these.
class Device final : public driver::Device,
                     public driver::Addressing,
                     public driver::Sharing,
                     public driver::Mirroring,
                     public driver::Planning,
                     public driver::Peering,
                     public driver::Reopening {
public:
  Device(std::unique_ptr<Session> session, driver::Capabilities served)
      : session_(session.release()),
        allocator_(*session_, served.globalBytes, served.sharedVirtualMemory & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
        capabilities_(offered(std::move(served))) {}

  const driver::Capabilities &capabilities() const override { return capabilities_; }

  std::unique_ptr<driver::Memory> allocate(size_t size) override { return allocator_.allocate(size); }
  std::unique_ptr<driver::Memory> allocateAddressed(size_t size) override { return allocator_.allocateAddressed(size); }
  std::unique_ptr<driver::Memory> allocateShared(size_t size) override { return allocator_.allocateShared(size); }
  const void *domain() const override { return this; }
  std::unique_ptr<driver::Memory> mirrorShared(uint64_t address, size_t size) override {
    return allocator_.mirrorShared(address, size);
  }

  std::unique_ptr<driver::Image> createImage(const driver::Endpoint &pixels,
                                             const driver::ImageLayout &layout) override {
    auto image = std::make_unique<Image>(*session_);
    session_->send(CreateImage{image->lease.id, wireRegion(pixels).start, layout});
    return image;
  }

  Ref<driver::Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode>) override {
    return makeRef<Program>(*session_, *module);
  }

  std::unique_ptr<driver::Stream> createStream() override { return std::make_unique<Stream>(*this); }

  std::unique_ptr<driver::Graph> plan(std::span<const driver::Node> nodes, const driver::Graph *) override {
    auto graph = std::make_unique<PlannedGraph>(*session_);
    Plan plan{graph->id};
    for (const driver::Node &node : nodes) {
      if (isForHost(*node.command) || asTransfer(*node.command)) return nullptr;
      plan.operations.push_back(operationOf(*node.command));
    }
    try {
      session_->send(std::move(plan));
    } catch (const Error &tooLong) {
      log(fmt::format("a command buffer stays on the client: {}", tooLong.what()));
      return nullptr;
    }
    return graph;
  }

  void meet(driver::Device &other) override {
    if (Peer *peer = peerOf(other)) peer->introduceTo(*session_);
  }

  bool reaches(const driver::Device &other) const override {
    const Peer *peer = peerOf(other);
    return peer && peer->isReachable();
  }

  bool isLost() override { return session_->isLost(); }

  std::unique_ptr<driver::Device> reopen() override try {
    std::unique_ptr<Session> session = session_->successor();
    driver::Capabilities served = session->describe().capabilities;
    // The application has chosen the device, and built its programs, by what the first session said.
    require(served.name == capabilities_.name && served.vendor == capabilities_.vendor &&
                served.needsSource == capabilities_.needsSource,
            CL_DEVICE_NOT_AVAILABLE, "it now has {} in place of {}", served.name, capabilities_.name);
    return createDevice(std::move(session), std::move(served));
  } catch (const Error &error) {
    fail(CL_DEVICE_NOT_AVAILABLE, "the server {} gives no new session: {}", toText(session_->server()), error.what());
  }

private:
  class Stream final : public driver::Stream {
  public:
    explicit Stream(Device &device) : device_(device), lease_(*device.session_) {}

    Ref<driver::Fence> submit(const driver::Command &command, std::span<driver::Fence *const> waits,
                              driver::Observer &observer) override {
      Ref<Task> task = makeRef<Fence>(lease_.session, command, observer);
      task->stream = lease_.id;
      if (observer.isTimed()) task->submitTime = hostTime();
      for (driver::Fence *earlier : waits) task->waits.append(Ref<Task>(static_cast<Task &>(*earlier)));
      if (const auto *copy = std::get_if<driver::Copy>(&command); copy && copy->peer)
        task->peer = device_.peerOf(*copy->peer);
      lease_.session.submit(task);
      return task;
    }

    void flush() noexcept override { lease_.session.flush(); }

  private:
    Device &device_;
    Lease lease_;
  };

  /// Null unless it is a remote device.
  Peer *peerOf(const driver::Device &other) const {
    const auto *remote = dynamic_cast<const Device *>(&other);
    if (!remote) return nullptr;
    std::lock_guard lock(peersMutex_);
    return &peers_.try_emplace(remote->session_->token(), *remote->session_).first->second;
  }

  const std::unique_ptr<Session, Retire> session_;
  Allocator allocator_;
  const driver::Capabilities capabilities_;
  mutable std::mutex peersMutex_;
  mutable std::map<Token, Peer> peers_;
};

} // namespace

std::unique_ptr<driver::Device> createDevice(std::unique_ptr<Session> session, driver::Capabilities served) {
  return std::make_unique<Device>(std::move(session), std::move(served));
}

} // namespace weft::remote

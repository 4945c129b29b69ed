#include "stand_in.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>
#include <set>
#include <thread>

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

class CompilerClient : public WithStandIn {
protected:
  CompilerClient() { set("WEFT_CACHE_MB", "0"); }

  /// The process that answers now.
  static pid_t server() {
    Reply reply = ask("succeed");
    EXPECT_EQ(reply.outcome, Outcome::Success) << reply.log;
    return std::stoi(reply.log);
  }

  static std::string failureOf(const std::string &order) {
    Reply reply = ask(order);
    EXPECT_EQ(reply.outcome, Outcome::Failure);
    return reply.log;
  }

  static bool eventually(const std::function<bool()> &holds) {
    for (auto waited = 0ms; waited < 30s && !holds(); waited += 5ms) std::this_thread::sleep_for(5ms);
    return holds();
  }

  /// Returns once the compiler is busy with a request that lasts until `release`.
  std::future<Reply> occupy() {
    auto reply = std::async(std::launch::async, [&] { return ask("wait", folder.path() / "release"); });
    EXPECT_TRUE(eventually([&] { return fs::exists(folder.path() / "release awaited"); }));
    return reply;
  }
  void release() { folder.write("release", ""); }
};

TEST_F(CompilerClient, KeepsOneProcessForOneThread) { EXPECT_EQ(server(), server()); }

TEST_F(CompilerClient, CarriesMessagesLargerThanASocketBuffer) {
  std::string source(5'000'000, 'x');
  EXPECT_TRUE(ask(source).module.bitcode == source);
}

TEST_F(CompilerClient, NamesAMissingCompilerAndTriesAgain) {
  fs::path compiler = folder.path() / "my weftc";
  set("WEFT_COMPILER", compiler);
  EXPECT_THAT(failureOf("succeed"), AllOf(HasSubstr(compiler.string()), HasSubstr("No such file")));
  fs::create_symlink(STAND_IN_COMPILER, compiler);
  EXPECT_EQ(ask("succeed").outcome, Outcome::Success);
}

TEST_F(CompilerClient, ReportsACrashWithItsLastOutputAndStartsAgain) {
  pid_t before = std::stoi(ask("print").log);
  EXPECT_THAT(failureOf("crash"), AllOf(HasSubstr("crashed"), HasSubstr("signal 6"), HasSubstr("crash on stdout"),
                                        HasSubstr("crash on stderr"), Not(HasSubstr("print on"))));
  EXPECT_NE(server(), before);
}

TEST_F(CompilerClient, StopsACompilerThatHangsUp) {
  pid_t before = server();
  EXPECT_THAT(failureOf("hang up"), HasSubstr("hung up"));
  EXPECT_TRUE(eventually([&] { return kill(before, 0) != 0; }));
}

TEST_F(CompilerClient, IsNoChildThatTheApplicationWouldWaitFor) {
  inChild([] {
    pid_t compiler = server();
    while (wait(nullptr) > 0) continue;
    EXPECT_EQ(server(), compiler);
  });
}

TEST_F(CompilerClient, DropsACompilerThatAnswersNonsense) {
  EXPECT_THAT(failureOf("babble"), HasSubstr("unreadable"));
  EXPECT_EQ(ask("next").module.bitcode, "next");
}

TEST_F(CompilerClient, ReportsAnExceptionInTheCompiler) {
  EXPECT_THAT(failureOf("throw"), HasSubstr("an internal error"));
}

TEST_F(CompilerClient, RaisesNoSigpipeWhenTheCompilerReadsNothing) {
  fs::path script = folder.write("weftc", "#!/bin/sh\necho cannot load\nexit 7\n");
  fs::permissions(script, fs::perms::owner_all);
  set("WEFT_COMPILER", script);
  signal(SIGPIPE, SIG_DFL);
  EXPECT_THAT(failureOf(std::string(5'000'000, 'x')), AllOf(HasSubstr("exit status 7"), HasSubstr("cannot load")));
}

TEST_F(CompilerClient, ReplacesAProcessThatDiedWhileIdle) {
  pid_t before = server();
  kill(before, SIGKILL);
  ASSERT_TRUE(eventually([&] { return kill(before, 0) != 0; }));
  EXPECT_NE(server(), before);
}

TEST_F(CompilerClient, WorksWhenChildSignalsAreIgnored) {
  inChild([] {
    signal(SIGCHLD, SIG_IGN);
    pid_t before = server();
    EXPECT_EQ(server(), before);
    EXPECT_THAT(failureOf("crash"), HasSubstr("crash on stderr"));
    EXPECT_NE(server(), before);
  });
}

TEST_F(CompilerClient, LeavesAloneTheFilesThatTookItsDescriptorNumbers) {
  inChild([&] {
    closefrom(3);
    server();
    closefrom(3);
    fs::path file = folder.write("the application's", "kept");
    std::array<int, 8> numbers{};
    for (int &number : numbers) number = open(file.c_str(), O_RDWR | O_APPEND);
    server();
    for (int number : numbers) EXPECT_EQ(lseek(number, 0, SEEK_END), 4);
  });
}

TEST_F(CompilerClient, LeavesClosedStandardStreamsClosed) {
  inChild([] {
    closefrom(0);
    server();
    for (int number : {0, 1, 2}) EXPECT_EQ(fcntl(number, F_GETFD), -1);
    EXPECT_THAT(failureOf("crash"), HasSubstr("crash on stderr"));
  });
}

TEST_F(CompilerClient, KeepsTheCompilersOutputFromTheApplications) {
  fs::path output = folder.write("output", "");
  inChild([&] {
    for (int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(open(output.c_str(), O_WRONLY), stream);
    EXPECT_EQ(ask("print").outcome, Outcome::Success);
  });
  EXPECT_EQ(fs::file_size(output), 0);
}

TEST_F(CompilerClient, PassesOnNoDescriptorsSignalStateOrDirectory) {
  inChild([&] {
    dup2(STDERR_FILENO, 200);
    signal(SIGTERM, SIG_IGN);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    fs::current_path(folder.path());
    EXPECT_EQ(ask("describe").log, "");
  });
}

TEST_F(CompilerClient, FindsARelativeCompilerAfterAChangeOfDirectory) {
  set("WEFT_COMPILER", fs::relative(STAND_IN_COMPILER));
  inChild([&] {
    fs::current_path(folder.path());
    EXPECT_EQ(ask("succeed").outcome, Outcome::Success);
  });
}

TEST_F(CompilerClient, SurvivesAnInterruptToTheProcessGroup) {
  inChild([] {
    ASSERT_EQ(setpgid(0, 0), 0);
    signal(SIGINT, [](int) {});
    pid_t before = server();
    kill(-getpid(), SIGINT);
    EXPECT_EQ(server(), before);
  });
}

TEST_F(CompilerClient, GivesAForkItsOwnCompiler) {
  pid_t parents = server();
  inChild([&] { EXPECT_NE(server(), parents); });
  EXPECT_EQ(server(), parents);
}

TEST_F(CompilerClient, OutlivesTheThreadThatStartedIt) {
  inChild([] {
    pid_t started = std::async(std::launch::async, server).get();
    EXPECT_EQ(server(), started);
  });
}

TEST_F(CompilerClient, EndsWithTheApplicationThoughBusyAndConnectedToAFork) {
  inChild([&] {
    prctl(PR_SET_CHILD_SUBREAPER, 1); // So that the orphans can be waited for here.
    inChild([&] {
      pid_t compiler = server();
      std::ofstream(folder.path() / "compiler") << compiler;
      if (fork() == 0) _exit(!eventually([&] { return kill(compiler, 0) != 0; }));
      [[maybe_unused]] auto busy = occupy();
      _exit(HasFailure());
    });
    pid_t compiler = 0;
    std::ifstream(folder.path() / "compiler") >> compiler;
    for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
    EXPECT_EQ(kill(compiler, 0), -1);
  });
}

TEST_F(CompilerClient, AnswersOthersDuringALongCompilation) {
  auto slow = occupy();
  pid_t quick = server();
  release();
  EXPECT_NE(std::stoi(slow.get().log), quick);
}

TEST_F(CompilerClient, SharesAFewProcessesAmongManyThreads) {
  std::vector<std::future<Reply>> replies(40);
  for (size_t index = 0; index < replies.size(); ++index)
    replies[index] = std::async(std::launch::async, [index] { return ask(std::to_string(index)); });
  std::set<pid_t> processes;
  for (size_t index = 0; index < replies.size(); ++index) {
    Reply reply = replies[index].get();
    ASSERT_EQ(reply.module.bitcode, std::to_string(index)) << reply.log;
    processes.insert(std::stoi(reply.log));
  }
  EXPECT_LE(processes.size(), 8);
}

} // namespace
} // namespace weft::test

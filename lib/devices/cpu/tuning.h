// The CPU driver's constants that trade one cost against another.
#pragma once

#include <chrono>
#include <cstdint>

namespace weft::cpu::tuning {

/// Work that takes one thread less than this is done before a sleeping thread could join in.
inline constexpr uint64_t wakeWorthyNanoseconds = 20'000;

/// How long an idle thread looks for work before it sleeps: about what it costs to sleep and be woken.
inline constexpr uint64_t spinNanoseconds = 50'000;

/// A thread that has worked may look for longer: for this fraction of its working time, up to a limit. A processor that
/// has slept comes back slower, above all a virtual one, and many programs pause for a millisecond between kernels.
inline constexpr uint64_t workPerSpin = 2, longestSpinNanoseconds = 2'000'000;

/// The application keeps its core for this long after it was last seen to enqueue a command.
inline constexpr uint64_t submittingNanoseconds = 100'000;

/// How often the watchman looks for work that nobody waits for or has flushed. Each look costs microseconds.
inline constexpr std::chrono::milliseconds watchInterval{1};

/// A look also preempts a busy thread, for which the others then wait. So the interval doubles, up to this, while all
/// threads work and the application submits nothing.
inline constexpr std::chrono::milliseconds longestWatchInterval{16};

/// How long a thread of the application that has run out of units waits for the others, so as to finish the command.
inline constexpr uint64_t lingerNanoseconds = 20'000;

/// A thread claims this fraction of what is left of a share: long runs first, and short ones to even out the end.
inline constexpr uint64_t claimDivisor = 8;

/// The shortest run worth a claim, which may move a cache line between cores.
inline constexpr uint64_t claimNanoseconds = 2'000;

/// When the driver may choose, each thread gets about this many groups, so that uneven ones balance.
inline constexpr uint64_t groupsPerThread = 32;

/// For kernels that can tell their group size: large enough to hide the cost of a group, small enough that what
/// work-items keep across barriers stays in the first-level cache.
inline constexpr uint64_t visibleGroupSize = 256;

/// For kernels that cannot: runs this long leave nothing to gain from longer ones.
inline constexpr uint64_t hiddenGroupSize = 8192;

/// What a build takes for each byte of the shared object that it makes.
inline constexpr uint64_t buildNanosecondsPerByte = 10'000;

/// Sets of argument values that one version of a kernel is compiled again for.
inline constexpr size_t hotVersions = 4;

/// Launches over which the median time of some code is taken, so that a cold cache or a busy moment does not decide.
inline constexpr unsigned trialLaunches = 5;

/// New code is kept if it takes at most this share of the time. Two launches decide if either code takes the
/// second share of the other's time.
inline constexpr float winningShare = 0.97F, hopelessShare = 1.5F;

/// Before the build of a runner-up, a kernel runs for this many times as long as a build takes. That bounds the
/// share of the machine that tuning takes.
inline constexpr float runsPerBuild = 4;

/// An output larger than this is unlikely to be in a cache when it is next read, so it is written past the caches.
inline constexpr uint64_t streamedBytes = 32 << 20;

/// A thread frees local and scratch memory above this size once launches have not needed it for a whole interval.
inline constexpr uint64_t keptScratchBytes = 4 << 20;
inline constexpr std::chrono::milliseconds trimInterval{250};

/// Local and scratch memory that a thread has before its first launch.
inline constexpr uint64_t preparedBytes = 512 << 10;

/// Data that different threads write lies this far apart. Some cores have such lines, and others fetch lines in pairs.
inline constexpr size_t cacheLineBytes = 128;

/// Copies and fills are divided among threads in pieces of this size.
inline constexpr uint64_t pieceBytes = 64 << 10;

/// A rough speed of one core, to tell small copies from large ones.
inline constexpr uint64_t copiedBytesPerNanosecond = 16;

/// Address space for a kernel's stack; only the pages that it touches cost memory.
inline constexpr size_t stackBytes = 64 << 20;

// The device's limits.
inline constexpr uint32_t maxGroupSize = 4096;
inline constexpr uint64_t localBytes = 256 << 10;

/// Of child kernels that run together. It bounds the memory for their jobs.
inline constexpr size_t childrenInRound = 1024;

/// A command takes at least this much of its device queue's size.
inline constexpr size_t leastQueuedBytes = 64;

// Either of these limits ends an endless recursion of child kernels: a narrow one runs out of memory, and a wide one
// fills its queue.
inline constexpr uint64_t familyBytes = 384 << 20;
inline constexpr uint32_t deepestFullQueue = 1000;

} // namespace weft::cpu::tuning

#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#if defined(_WIN32)
#include <io.h>
#include <process.h>
#include <share.h>
#else
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#if defined(__linux__)
#include <malloc.h>
#endif

// All that Tenon needs of an operating system beyond standard C++. Paths are
// `std::filesystem::path::c_str()`, and failures leave their cause in `errno`. Windows's part uses its C
// library alone, because <windows.h> would fill a user's program with macros.

namespace tenon::detail::os {

/// `create` fails with EEXIST rather than touch a file that is there.
enum class Access { read, create, append };

#if defined(_WIN32)

inline std::FILE* open(const wchar_t* path, Access access) {
  if (access != Access::create) return _wfopen(path, access == Access::read ? L"rbN" : L"abN");
  const int made =
      _wopen(path, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
  return made < 0 ? nullptr : _fdopen(made, "wb");
}

inline std::int64_t size_of(std::FILE* file) { return _filelengthi64(_fileno(file)); }

/// Windows serves one read of a handle at a time in any case, so the lock costs nothing more.
inline std::ptrdiff_t read_at(std::FILE* file, std::uint64_t offset, std::span<char> out) {
  const auto most = static_cast<unsigned>(std::min<std::size_t>(out.size(), 1 << 30));
  _lock_file(file);
  const bool found = _lseeki64(_fileno(file), static_cast<std::int64_t>(offset), SEEK_SET) >= 0;
  const int count = found ? _read(_fileno(file), out.data(), most) : -1;
  _unlock_file(file);
  return count;
}

inline bool flush_file(const wchar_t* path) {
  const int file = _wopen(path, _O_WRONLY | _O_NOINHERIT);
  const bool flushed = file >= 0 && _commit(file) == 0;
  return file >= 0 && _close(file) == 0 && flushed;
}

/// NTFS records a new name in its journal, which is written out with the file.
inline bool flush_name(const wchar_t* file, const wchar_t* /*folder*/) { return flush_file(file); }

/// Only an attempt can tell, and every caller makes one at once.
inline bool may_write_in(const wchar_t* /*folder*/) { return true; }

/// A file that cannot be shared, and that Windows deletes when it is closed or the process ends.
class FolderLock {
 public:
  explicit FolderLock(const wchar_t* folder) {
    const std::wstring path = std::wstring{folder} + L"\\.lock";
    file_ = _wsopen(path.c_str(), _O_RDWR | _O_CREAT | _O_TEMPORARY | _O_NOINHERIT, _SH_DENYRW,
                    _S_IREAD | _S_IWRITE);
    if (!held() && errno == EACCES) errno = _waccess(path.c_str(), 0) == 0 ? EWOULDBLOCK : EACCES;
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (held()) _close(file_);
  }

  [[nodiscard]] bool held() const { return file_ >= 0; }

 private:
  int file_ = -1;
};

/// Windows has no fork.
inline bool call_before_fork(void (* /*prepare*/)()) { return true; }

inline int process_id() { return _getpid(); }

/// The old console would print escape sequences as text. Windows Terminal and editors name themselves.
inline bool is_terminal(int descriptor) {
  return _isatty(descriptor) != 0 &&
         (std::getenv("WT_SESSION") != nullptr || std::getenv("TERM_PROGRAM") != nullptr);
}

template <int Number, void (*Handler)(int)>
class CaughtSignal {
 public:
  CaughtSignal() = default;
  CaughtSignal(const CaughtSignal&) = delete;
  CaughtSignal& operator=(const CaughtSignal&) = delete;
  ~CaughtSignal() { std::signal(Number, former_); }

 private:
  /// Windows forgets a handler each time that it calls one.
  static void relay(int /*number*/) {
    std::signal(Number, relay);
    Handler(Number);
  }

  void (*former_)(int) = std::signal(Number, relay);
};

#else

inline std::FILE* open(const char* path, Access access) {
  return std::fopen(path, access == Access::read ? "rbe" : access == Access::create ? "wbxe" : "abe");
}

/// Negative on failure.
inline std::int64_t size_of(std::FILE* file) {
  struct stat status{};
  return ::fstat(::fileno(file), &status) == 0 ? status.st_size : -1;
}

/// How many bytes were read, or -1. Threads may share the file.
inline std::ptrdiff_t read_at(std::FILE* file, std::uint64_t offset, std::span<char> out) {
  return ::pread(::fileno(file), out.data(), out.size(), static_cast<off_t>(offset));
}

/// Waits until the content would survive a power cut.
inline bool flush_file(const char* path) {
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  // EINVAL: some network file systems have no way to flush a folder.
  const bool flushed = file >= 0 && (::fsync(file) == 0 || errno == EINVAL);
  return file >= 0 && ::close(file) == 0 && flushed;
}

/// Waits until a file's new name would.
inline bool flush_name(const char* /*file*/, const char* folder) { return flush_file(folder); }

inline bool may_write_in(const char* folder) { return ::access(folder, W_OK | X_OK) == 0; }

/// Holds a folder for one process, and for no longer than that lives.
class FolderLock {
 public:
  /// NFS locks only what is open for writing, which a folder cannot be, so the lock is on a file within it.
  explicit FolderLock(const char* folder) : path_{std::string{folder} + "/.lock"} {
    while (!held()) {
      const int file = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
      if (file < 0) return;
      // Any other failure means a file system that has no locks.
      if (::flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        ::close(file);
        errno = EWOULDBLOCK;
        return;
      }
      // The last holder may have removed this file in the meantime.
      struct stat opened{};
      struct stat named{};
      const bool removed =
          ::fstat(file, &opened) == 0 &&
          (::stat(path_.c_str(), &named) == 0 ? named.st_ino != opened.st_ino : errno == ENOENT);
      removed ? ::close(file) : file_ = file;
    }
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (!held()) return;
    if (owner_ == ::getpid()) ::unlink(path_.c_str());
    ::close(file_);
  }

  /// If not, `errno` is EWOULDBLOCK where another has it.
  [[nodiscard]] bool held() const { return file_ >= 0; }

 private:
  std::string path_;
  int file_ = -1;
  pid_t owner_ = ::getpid();
};

inline bool call_before_fork(void (*prepare)()) { return ::pthread_atfork(prepare, nullptr, nullptr) == 0; }

inline int process_id() { return ::getpid(); }

inline bool is_terminal(int descriptor) { return ::isatty(descriptor) != 0; }

/// Sends a signal to `Handler` while it lives. `std::signal` could not put back all of the former action.
template <int Number, void (*Handler)(int)>
class CaughtSignal {
 public:
  CaughtSignal() {
    struct sigaction action{};
    action.sa_handler = Handler;
    action.sa_flags = SA_RESTART;
    ::sigaction(Number, &action, &former_);
  }
  CaughtSignal(const CaughtSignal&) = delete;
  CaughtSignal& operator=(const CaughtSignal&) = delete;
  ~CaughtSignal() { ::sigaction(Number, &former_, nullptr); }

 private:
  struct sigaction former_{};
};

#endif

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

inline void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) ::madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

/// Gives back to the system what the allocator has kept of freed memory.
inline void trim_heap() {
#if defined(__GLIBC__)
  ::malloc_trim(0);
#endif
}

}  // namespace tenon::detail::os

// A disk that fails, for LD_PRELOAD. It counts the reads, writes, truncations and syncs of the files in DISK_FOLDER,
// and at number DISK_AT does as DISK_FAULT says:
//
//   error   that one operation fails
//   full    from then on, no file can grow
//   power   the process dies. DISK_PLATTER then has each file as it was when it was last synced
//   lie     the same, but the disk ignores syncs of the write-ahead log
//
// It makes the file DISK_STRUCK once it has got that far.

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Held through each operation, so that the power never goes in the middle of a copy to the platter.
static pthread_mutex_t disk = PTHREAD_MUTEX_INITIALIZER;
static long operations;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    if (!value) abort();
    return value;
}

static bool fault_is(const char *name) {
    return strcmp(setting("DISK_FAULT"), name) == 0;
}

// What follows the folder in the file's path, which for the folder itself is nothing. Null for any other file.
static const char *name_of(int file, char path[static PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
    const char *folder = setting("DISK_FOLDER");
    return strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : NULL;
}

// Counts an operation that reaches as far as `end` in its file. Gives the error that it meets, or 0.
static int fate(int file, off_t end) {
    long at = atol(setting("DISK_AT"));
    if (++operations == at) {
        int marker = creat(setting("DISK_STRUCK"), 0600);
        if (marker >= 0) close(marker);
        if (fault_is("error")) return EIO;
        if (!fault_is("full")) kill(getpid(), SIGKILL);
    }
    struct stat status;
    return fault_is("full") && operations >= at && fstat(file, &status) == 0 && end > status.st_size ? ENOSPC : 0;
}

static void keep_file(int file, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", setting("DISK_PLATTER"), name);
    int copy = creat(path, 0600);
    if (copy < 0) abort();
    for (off_t done = 0; sendfile(copy, file, &done, 1 << 20) > 0;) {
    }
    close(copy);
}

// A removal lasts only once its folder has been synced.
static void keep_removals(int folder) {
    DIR *platter = opendir(setting("DISK_PLATTER"));
    if (!platter) abort();
    for (struct dirent *entry; (entry = readdir(platter));) {
        if (faccessat(folder, entry->d_name, F_OK, 0) != 0) unlinkat(dirfd(platter), entry->d_name, 0);
    }
    closedir(platter);
}

static long operate(long call, int file, long first, long second, long third, off_t end) {
    char path[PATH_MAX];
    const char *name = name_of(file, path);
    if (!name) return syscall(call, file, first, second, third);

    pthread_mutex_lock(&disk);
    int error = fate(file, end);
    long result = 0;
    if (error) {
        result = -1;
    } else if (call != SYS_fsync) {
        result = syscall(call, file, first, second, third);
        error = errno;
    } else if (!*name) {
        keep_removals(file);
    } else if (!fault_is("lie") || !strstr(name, "-wal")) {
        keep_file(file, name);
    }
    pthread_mutex_unlock(&disk);
    errno = error;
    return result;
}

ssize_t pread64(int file, void *bytes, size_t count, off64_t offset) {
    return operate(SYS_pread64, file, (long)bytes, (long)count, offset, 0);
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    return operate(SYS_pwrite64, file, (long)bytes, (long)count, offset, offset + (off_t)count);
}

int ftruncate64(int file, off64_t length) {
    return (int)operate(SYS_ftruncate, file, length, 0, 0, length);
}

int fsync(int file) {
    return (int)operate(SYS_fsync, file, 0, 0, 0, 0);
}

int fdatasync(int file) {
    return fsync(file);
}

#include "store/sqlite/reserve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "store/sqlite/names.h"

#define PIECES 4
#define PIECE_MOST (8 << 20)
#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

/* XFS is among them because a backup made with cp shares the database's blocks. */
static const uint32_t copy_on_write[] = {
    BTRFS_SUPER_MAGIC, ZFS_MAGIC,        BCACHEFS_MAGIC,
    XFS_SUPER_MAGIC,   F2FS_SUPER_MAGIC, NILFS_SUPER_MAGIC,
};

static int fd = -1;
static off_t piece;

bool reserve_is_needed(void) {
    static bool is_known;
    struct statfs disk;
    if (!is_known && statfs(".", &disk) == 0)
        for (size_t i = 0; i < sizeof copy_on_write / sizeof *copy_on_write; i++)
            if ((uint32_t)disk.f_type == copy_on_write[i])
                piece = (off_t)MIN(PIECE_MOST, disk.f_blocks / 32 * disk.f_bsize);
    is_known = true;
    return piece > 0;
}

static off_t current_size(void) {
    if (fd < 0)
        fd = open(RESERVE_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return MAX(lseek(fd, 0, SEEK_END), 0);
}

static bool shorten_to(off_t size) {
    return ftruncate(fd, MAX(size, 0)) == 0 && fdatasync(fd) == 0;
}

void reserve_release(void) {
    if (reserve_is_needed() && current_size() > 0)
        shorten_to(current_size() - piece);
}

/* Zeros would be compressed away. No file system compresses across more than this much. */
static bool write_noise(off_t from, off_t to) {
    static char noise[1 << 20];
    bool written = getrandom(noise, sizeof noise, GRND_INSECURE) == sizeof noise;
    for (; written && from < to; from += sizeof noise)
        written = pwrite(fd, noise, sizeof noise, from) == sizeof noise;
    return written && fdatasync(fd) == 0;
}

bool reserve_maintain(void) {
    struct statfs disk;
    if (!reserve_is_needed() || statfs(".", &disk) < 0)
        return true;
    off_t free_bytes = (off_t)disk.f_bavail * disk.f_bsize;
    off_t size = current_size();
    off_t whole = PIECES * piece;
    if (free_bytes < piece / 2) {
        reserve_release();
        return false;
    }
    if (size >= whole || free_bytes < whole - size + 2 * piece)
        return size >= whole;
    /* Such file systems only estimate their free space. One piece more proves that some is left. */
    bool is_whole = write_noise(size, whole + piece);
    return shorten_to(is_whole ? whole : size) && is_whole;
}

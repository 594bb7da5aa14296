#include "store/sqlite/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "store/sqlite/names.h"

#define PIECES_IN_A_HALF 4
#define PIECE_MOST (4 << 20)
#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

/* XFS is among them because a backup made with cp shares the database's blocks. */
static const uint32_t copy_on_write[] = {
    BTRFS_SUPER_MAGIC, ZFS_MAGIC,        BCACHEFS_MAGIC,
    XFS_SUPER_MAGIC,   F2FS_SUPER_MAGIC, NILFS_SUPER_MAGIC,
};

static int halves[2]; /* the one without a name first */
static off_t piece;

bool reserve_is_needed(void) {
    static bool is_known;
    struct statfs disk;
    if (!is_known && statfs(".", &disk) == 0)
        for (size_t i = 0; i < sizeof copy_on_write / sizeof *copy_on_write; i++)
            if ((uint32_t)disk.f_type == copy_on_write[i])
                piece = (off_t)MIN(PIECE_MOST, disk.f_blocks / 64 * disk.f_bsize);
    if (!is_known && piece) {
        halves[0] = open(".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600);
        halves[1] = open(RESERVE_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    }
    is_known = true;
    return piece > 0;
}

bool reserve_release(void) {
    int error = errno;
    bool released = false;
    for (int i = 0; i < 2 && reserve_is_needed() && !released; i++) {
        off_t size = lseek(halves[i], 0, SEEK_END);
        released = size > 0 && ftruncate(halves[i], MAX(size - piece, 0)) == 0;
    }
    errno = error;
    return released;
}

/* Zeros would be compressed away. Each piece is synced apart, since Btrfs frees only whole extents.
 */
static bool write_noise(int fd, off_t from, off_t to) {
    size_t length = (size_t)piece;
    char *noise = malloc(length);
    bool written = noise && getrandom(noise, length, 0) == piece;
    for (; written && from < to; from += piece)
        written = pwrite(fd, noise, length, from) == piece && fdatasync(fd) == 0;
    free(noise);
    return written;
}

static off_t free_bytes(void) {
    struct statfs disk;
    return statfs(".", &disk) == 0 ? (off_t)disk.f_bavail * disk.f_bsize : 0;
}

/* A half that could not be made is done without. */
static bool refill(int fd) {
    off_t size = lseek(fd, 0, SEEK_END);
    off_t whole = PIECES_IN_A_HALF * piece;
    if (size < 0 || size >= whole)
        return true;
    if (free_bytes() < whole - size + 3 * piece)
        return false;
    /* Such file systems only estimate their free space. One piece more proves that some is left. */
    bool is_whole = write_noise(fd, size, whole + piece);
    return ftruncate(fd, is_whole ? whole : size) == 0 && is_whole;
}

bool reserve_maintain(void) {
    return !reserve_is_needed() ||
           (refill(halves[1]) && refill(halves[0]) && free_bytes() >= piece);
}

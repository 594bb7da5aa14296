#include "daemon/reserve.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "daemon/log.h"

#define RESERVE_SIZE ((size_t)4 << 20)
#define RETRY_PAUSE (10 * MILLISECOND)

static void *map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void reserve_init(Reserve *reserve, const Limits *limits) {
    *reserve = (Reserve){.memory = map(RESERVE_SIZE), .usual_limit = limits->total_memory};
}

static void lend(Reserve *reserve, Engine *engine) {
    munmap(reserve->memory, RESERVE_SIZE);
    reserve->memory = NULL;
    engine_limit_memory(engine, MIN(reserve->usual_limit, engine_memory(engine)->used));
    log_message(LOG_ERR, "out of memory: refusing timers beyond the %zu bytes in use",
                engine_memory(engine)->used);
}

/* It is taken back only if as much again would be left. */
static void take_back(Reserve *reserve, Engine *engine) {
    char *memory = map(2 * RESERVE_SIZE);
    if (!memory)
        return;
    munmap(memory + RESERVE_SIZE, RESERVE_SIZE);
    reserve->memory = memory;
    engine_limit_memory(engine, reserve->usual_limit);
}

void reserve_run(Reserve *reserve, Engine *engine) {
    Micros now = engine_now(engine)->on[ELAPSED];
    if (reserve->memory && engine_lacks_memory(engine)) {
        lend(reserve, engine);
    } else if (!reserve->memory && now >= reserve->retry_at) {
        take_back(reserve, engine);
    } else {
        return;
    }
    reserve->retry_at = now + RETRY_PAUSE;
}

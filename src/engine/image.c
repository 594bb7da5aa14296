#include "engine/image.h"

#include "engine/engine.h"

void image_take(const Scope *scope, const Timer *timer, TimerImage *image) {
    const TimerExtra *extra = timer_extra(timer);
    image->queue = scope->is_queue ? queue_address(queue_of(scope))
                                   : (QueueAddress){SPAN(""), scope->account->owner};
    image->spec.id = timer->id;
    image->spec.name = timer_name(timer);
    image->spec.data = timer_data(timer);
    image->spec.plan = extra ? extra->plan : plan_once(timer_next(timer));
    image->spec.creator = extra ? extra->creator : NULL;
    image->spec.durable = timer->durable;
    image->owes = timer->owes;
    const Delivery *delivery = timer->owes ? delivery_of(queue_of(scope), timer) : NULL;
    image->owed = delivery ? delivery->owed : (Owed){0};
    image->reason = span_of(delivery && delivery->reason ? delivery->reason : "");
}

/* What is due is ready, even if its queue has not had a turn since. */
TimerState timer_state(const Scope *scope, const Timer *timer) {
    if (!scope->is_queue)
        return STATE_PENDING;
    const Delivery *delivery = delivery_of(queue_of(scope), timer);
    if (delivery && delivery->owed.state != WAITING)
        return delivery->owed.state == READY    ? STATE_READY
               : delivery->owed.state == LEASED ? STATE_LEASED
                                                : STATE_FAILED;
    bool is_due =
        moment_has_passed((Moment){timer->entry.deadline, timer->clock}, engine_now(scope->engine));
    return is_due ? STATE_READY : STATE_PENDING;
}

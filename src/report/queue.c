#include "report/queue.h"

#include <math.h>
#include <sys/param.h>
#include <sys/random.h>

#include "util/text.h"

#define BACKOFF_LEAST 0.5
#define BACKOFF_MOST 10.0

enum {
	/* A server that has just started forbids everything, until it has read the roles. */
	FORBIDDEN_RETRIES = 4
};

static bool share_namespace(const struct queued_event *a, const struct queued_event *b)
{
	return text_equal(a->event.about.namespace, b->event.about.namespace);
}

static void discard(struct queue *queue, struct queued_event *item)
{
	size_t kept = 0;

	for (size_t i = 0; i < queue->counts.waiting; i++)
		if (queue->items[i] != item)
			queue->items[kept++] = queue->items[i];
	queue->counts.waiting = kept;
	free(item);
}

/* The namespace that has most loses its oldest Normal Event, or else its oldest. */
static bool make_room(struct queue *queue)
{
	struct queued_event *victim = NULL;
	size_t highest = 0;

	for (size_t i = 0; i < QUEUE_MOST; i++) {
		struct queued_event *item = queue->items[i];
		size_t rank = !item->event.is_warning;

		for (size_t j = 0; j < QUEUE_MOST; j++)
			rank += share_namespace(item, queue->items[j]) ? 2 : 0;
		if (!item->is_sending && rank > highest) {
			victim = item;
			highest = rank;
		}
	}
	queue->counts.dropped++;
	if (victim)
		discard(queue, victim);
	return victim;
}

static void fold(struct event *known, const struct event *event)
{
	const struct event before = *known;

	if (!event->is_warning || event->about.run == known->about.run)
		return;
	if (event->about.run > known->about.run)
		*known = *event;
	known->first = MIN(before.first, event->first);
	known->count = before.count + event->count;
}

static void append(struct queue *queue, struct queued_event item)
{
	for (size_t i = 0; i < queue->counts.waiting; i++) {
		struct queued_event *known = queue->items[i];

		if (!share_namespace(known, &item))
			continue;
		if (!known->is_sending && text_equal(known->event.name, item.event.name)) {
			fold(&known->event, &item.event);
			return;
		}
		item.pace = known->pace;
	}
	if (queue->counts.waiting == QUEUE_MOST && !make_room(queue))
		return;
	queue->items[queue->counts.waiting] = must(malloc(sizeof(item)));
	*queue->items[queue->counts.waiting++] = item;
}

void queue_add(struct queue *queue, const struct event *event, double now)
{
	append(queue, (struct queued_event){ *event, .pace.due = now });
}

static struct queued_event *find_next(const struct queue *queue)
{
	struct queued_event *next = NULL;

	for (size_t i = 0; i < queue->counts.waiting; i++)
		if (!next || queue->items[i]->pace.due < next->pace.due)
			next = queue->items[i];
	return next;
}

double queue_due(const struct queue *queue)
{
	const struct queued_event *next = find_next(queue);

	return next ? next->pace.due : INFINITY;
}

static void set_pace(struct queue *queue, const struct queued_event *item,
                     struct namespace_pace pace)
{
	for (size_t i = 0; i < queue->counts.waiting; i++)
		if (share_namespace(item, queue->items[i]))
			queue->items[i]->pace = pace;
}

struct queued_event *queue_take(struct queue *queue, double now)
{
	struct queued_event *next = find_next(queue);

	if (!next || next->pace.due > now)
		return NULL;
	next->is_sending = true;
	set_pace(queue, next, (struct namespace_pace){ INFINITY, next->pace.backoff });
	return next;
}

static struct namespace_pace slow_down(double backoff, double least_wait, double now)
{
	uint8_t chance = 0;

	/* So that a cluster's nodes do not all come back at once. */
	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) < 0)
		chance = 0;
	backoff = MAX(BACKOFF_LEAST, MIN(2 * backoff, BACKOFF_MOST));
	return (struct namespace_pace){
		now + MAX(backoff, least_wait) + backoff / 2 * chance / UINT8_MAX, backoff
	};
}

bool queue_finish(struct queue *queue, struct queued_event *item, enum delivery delivery,
                  double least_wait, double now)
{
	bool retries = delivery == DELIVERY_FAILED || (delivery == DELIVERY_FORBIDDEN &&
	                                               item->times_forbidden++ < FORBIDDEN_RETRIES);

	set_pace(queue, item,
	         retries ? slow_down(item->pace.backoff, least_wait, now)
	                 : (struct namespace_pace){ now, 0 });
	item->is_sending = false;

	const struct queued_event copy = *item;

	discard(queue, item);
	/* At the back, since the fault may be this Event's alone. */
	if (retries)
		append(queue, copy);
	queue->counts.sent += delivery == DELIVERY_DONE;
	queue->counts.dropped += !retries && delivery != DELIVERY_DONE;
	return retries;
}

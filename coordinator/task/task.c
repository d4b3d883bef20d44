#include "coordinator/task/task.h"

#include <inttypes.h>

Wording task_item_name(const Task *task, int64_t item) {
    Wording name;
    snprintf(name.text, sizeof name.text,
             task->model_count > 1 ? "shot %" PRId64 " of the model at index %" PRId64
                                   : "shot %" PRId64,
             task_shot_of(task, item), task_model_of(task, item));
    return name;
}

int64_t task_next_item(const Task *task, ItemQueue *queue) {
    int64_t place = queue->claim ? queue->claim(queue->context) : queue->taken;
    if (place >= task_item_count(task))
        return 0;
    queue->taken++;
    return task_item_at(task, place);
}

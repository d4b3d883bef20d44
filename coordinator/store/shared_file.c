#include "coordinator/store/shared_file.h"

#include "coordinator/store/stored.h"

#include <unistd.h>

Path store_private_path(const Store *store, const char *name) {
    return path_in(store->directory, "%s.%s-%d", name, store->author.host, (int)getpid());
}

Status store_write_shared(const Store *store, const char *name, json_t *root, bool has_lock,
                          Error *error) {
    Path path = path_in(store->directory, "%s", name), own = store_private_path(store, name);
    TRY(stored_write(has_lock ? path.text : own.text, root, NULL, 0, SYNCED, error));
    return has_lock ? STATUS_OK : disk_rename(own.text, path.text, error);
}

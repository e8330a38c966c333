/* Tells a running kernel which worker it is. OpenCL C has no thread-local variables, so this is C. */

typedef __SIZE_TYPE__ size_t;
typedef int Entry(unsigned kernel, const void *arguments);

static _Thread_local size_t own, all;

size_t maccel_worker(void) { return own; }

size_t maccel_workers(void) { return all; }

int maccel_run_worker(Entry *entry, unsigned kernel, const void *arguments, size_t worker, size_t workers) {
    own = worker;
    all = workers;
    return entry(kernel, arguments);
}

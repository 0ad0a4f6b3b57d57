/* Perfcast's C API: load a model that the perfcast program trained, and predict from it.
 *
 * No call prints, ends the process, throws or depends on the locale. Any number of threads may use one model
 * at once, until it is freed. Times are seconds. Later versions add functions, and change nothing that is
 * here. */
#ifndef PERFCAST_H
#define PERFCAST_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

/* The numbers are the program's exit statuses. */
typedef enum perfcast_status { PERFCAST_OK = 0, PERFCAST_FAILED = 1, PERFCAST_BAD_INPUT = 2 } perfcast_status;

/* Why this thread's last failed call failed. It is never null, and lasts until the thread's next failure. */
const char* perfcast_error(void);

/* The library's version, such as "0.1.0". */
const char* perfcast_version(void);

/* Always 0 < low <= seconds <= high. */
typedef struct perfcast_prediction {
  double seconds;
  double low; /* to `high`: holds the run time as often as the confidence says */
  double high;
  double request;    /* the time limit to ask for; infinity where there is no ground for one */
  int extrapolating; /* 1 beyond the trained range, or for a user that a job model has not seen */
} perfcast_prediction;

/* An app's model, from `perfcast train`. */
typedef struct perfcast_model perfcast_model;

typedef struct perfcast_param {
  const char* name;
  const char* text; /* the value as `--param` takes it, or null to use `number` */
  double number;
} perfcast_param;

/* Both set *model to null when they fail. `machine` may be null where the app has a model for only one. */
perfcast_status perfcast_model_load(const char* path, perfcast_model** model);
perfcast_status perfcast_model_find(const char* store, const char* app, const char* machine,
                                    perfcast_model** model);
/* Takes null too. */
void perfcast_model_free(perfcast_model* model);

/* The text lasts as long as the model. */
const char* perfcast_model_app(const perfcast_model* model);
const char* perfcast_model_machine(const perfcast_model* model);
/* The names of its parameters in order, from index 0, and null after the last. */
const char* perfcast_model_param(const perfcast_model* model, size_t index);

/* As `perfcast predict MODEL --param ...`. `confidence` lies between 0 and 1, such as 0.9. */
perfcast_status perfcast_predict(const perfcast_model* model, const perfcast_param* params, size_t count,
                                 double confidence, perfcast_prediction* prediction);

/* A cluster's model, from `perfcast jobs train`. */
typedef struct perfcast_job_model perfcast_job_model;

/* A job at its submission, spelt as in the log that the model was trained on. */
typedef struct perfcast_job {
  const char* user;
  const char* name;      /* may be null */
  const char* partition; /* may be null */
  double request;        /* its time limit */
  int procs;
  int gpus;
} perfcast_job;

/* Sets *model to null when it fails. */
perfcast_status perfcast_job_model_load(const char* path, perfcast_job_model** model);
/* Takes null too. */
void perfcast_job_model_free(perfcast_job_model* model);

/* As `perfcast jobs predict`. No figure is above the job's request, rounded up to a second. */
perfcast_status perfcast_job_predict(const perfcast_job_model* model, const perfcast_job* job,
                                     double confidence, perfcast_prediction* prediction);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif

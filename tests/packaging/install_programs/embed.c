/* Predicts through the C API, in the user's locale and on several threads at once, and prints JSON. */
#include <locale.h>
#include <math.h>
#include <perfcast.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static perfcast_model* model;
static perfcast_job_model* jobs;
static perfcast_prediction expected[2];
static const perfcast_param params[] = {{"n", NULL, 12.5}, {"layout", "rows", 0}};
static const perfcast_job job = {.user = "3", .request = 7200, .procs = 4};

#define REQUIRE(truth) \
  if (!(truth)) fprintf(stderr, "line %d: %s\n", __LINE__, perfcast_error()), exit(1)
#define REFUSED(call, words) REQUIRE((call) == PERFCAST_BAD_INPUT && strstr(perfcast_error(), words))

static void* repeat(void* unused) {
  for (int i = 0; i < 100; i++) {
    perfcast_prediction said;
    REQUIRE(perfcast_predict(model, params, 2, 0.8, &said) == PERFCAST_OK && said.high == expected[0].high);
    REQUIRE(perfcast_job_predict(jobs, &job, 0.8, &said) == PERFCAST_OK && said.high == expected[1].high);
  }
  REQUIRE(*perfcast_error() == '\0'); /* The main thread's errors are its own. */
  return unused;
}

static void misuse(void) {
  perfcast_prediction said;
  perfcast_model* other = model;
  perfcast_job_model* other_jobs = jobs;
  REQUIRE(perfcast_model_load("absent.model", &other) != PERFCAST_OK && !other);
  REQUIRE(strstr(perfcast_error(), "absent.model"));
  REFUSED(perfcast_model_load("site.jobs", &other), "is not a model");
  REFUSED(perfcast_model_load("cut.model", &other), "is damaged");
  REFUSED(perfcast_model_load(NULL, &other), "path is null");
  REFUSED(perfcast_model_find(".perfcast", "app.model", NULL, &other), "has no model");
  REFUSED(perfcast_model_find(".perfcast", "app", "elsewhere", &other), "no model for elsewhere");
  REFUSED(perfcast_job_model_load("app.model", &other_jobs), "is not a job model");
  REFUSED(perfcast_predict(model, params + 1, 1, 0.9, &said), "needs n");
  REFUSED(perfcast_predict(model, &(perfcast_param){"m", "1", 0}, 1, 0.9, &said), "has no parameter m");
  REFUSED(perfcast_predict(model, &(perfcast_param){"n", NULL, NAN}, 1, 0.9, &said), "n is nan");
  const perfcast_param unseen[] = {{"n", NULL, 12}, {"layout", "tiles", 0}};
  REQUIRE(perfcast_predict(model, unseen, 2, 0.9, &said) == PERFCAST_OK && isinf(said.request));
  REFUSED(perfcast_predict(model, params, 2, 90, &said), "between 0 and 1");
  REFUSED(perfcast_predict(other, params, 2, 0.9, &said), "model is null");
  REFUSED(perfcast_job_predict(jobs, &(perfcast_job){.user = "3", .procs = 1}, 0.9, &said), "request");
}

int main(void) {
  REQUIRE(setlocale(LC_ALL, ""));
  const char point = *localeconv()->decimal_point;
  REQUIRE(perfcast_model_load("app.model", &model) == PERFCAST_OK);
  REQUIRE(perfcast_job_model_load("site.jobs", &jobs) == PERFCAST_OK);
  REQUIRE(perfcast_predict(model, params, 2, 0.8, &expected[0]) == PERFCAST_OK);
  REQUIRE(perfcast_job_predict(jobs, &job, 0.8, &expected[1]) == PERFCAST_OK);

  /* The threads are the first to use this one. */
  perfcast_model_free(model);
  REQUIRE(perfcast_model_find(".perfcast", "app", NULL, &model) == PERFCAST_OK);
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, repeat, NULL);
  misuse();
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  REQUIRE(*localeconv()->decimal_point == point);

  setlocale(LC_ALL, "C");
  printf("[\"%s on %s: %s %s %d\"", perfcast_model_app(model), perfcast_model_machine(model),
         perfcast_model_param(model, 0), perfcast_model_param(model, 1), !perfcast_model_param(model, 2));
  for (int i = 0; i < 2; i++) {
    printf(", [%.17g, %.17g, %.17g, %.17g, %s]", expected[i].seconds, expected[i].low, expected[i].high,
           expected[i].request, expected[i].extrapolating ? "true" : "false");
  }
  printf(", \"perfcast %s\\n\"]\n", perfcast_version());
  perfcast_model_free(model);
  perfcast_job_model_free(jobs);
}

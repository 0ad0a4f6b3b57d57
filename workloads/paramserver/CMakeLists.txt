add_library(perfcast_paramserver STATIC
  server/link.cpp server/outbox.cpp server/server.cpp server/table.cpp
  learners/batches.cpp learners/conditioning.cpp learners/factorisation.cpp learners/keys.cpp learners/logistic.cpp
  learners/made_data.cpp learners/ratings.cpp
  planning/cost_model.cpp planning/loss_curve.cpp planning/plan.cpp
  adaptation.cpp model_file.cpp schedule.cpp training.cpp)
target_link_libraries(perfcast_paramserver PUBLIC perfcast_libsvm)

add_executable(paramserver main.cpp options.cpp report.cpp)
target_link_libraries(paramserver PRIVATE perfcast_paramserver)
install(TARGETS paramserver)

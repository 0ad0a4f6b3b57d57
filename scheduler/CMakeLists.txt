find_package(ZLIB REQUIRED)

perfcast_library(logs perfcast_base perfcast_slurm PRIVATE nlohmann_json::nlohmann_json)
perfcast_library(model perfcast_base perfcast_models_trees PRIVATE Threads::Threads ZLIB::ZLIB)
perfcast_library(simulator perfcast_scheduler_logs perfcast_scheduler_model PRIVATE Threads::Threads)
perfcast_library(feed perfcast_scheduler_logs perfcast_scheduler_model PRIVATE nlohmann_json::nlohmann_json)

install(PROGRAMS feed/task-prolog DESTINATION share/perfcast)
install(FILES feed/perfcast-feed.service DESTINATION share/perfcast)

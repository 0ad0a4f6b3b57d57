perfcast_library(. perfcast_models perfcast_study_driver)

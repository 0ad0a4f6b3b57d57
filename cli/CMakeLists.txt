find_package(CLI11 REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  shell/perfcast.bash shell/_perfcast shell/perfcast.fish shell/perfcast.1.in)
file(READ shell/perfcast.bash bash)
file(READ shell/_perfcast zsh)
file(READ shell/perfcast.fish fish)
file(READ shell/perfcast.1.in manual)
string(CONFIGURE "${manual}" manual @ONLY)
configure_file(shell/texts.h.in texts.h @ONLY)
add_compile_definitions(PERFCAST_VERSION="${PROJECT_VERSION}")

perfcast_library(. perfcast_libraries PRIVATE CLI11::CLI11)
add_executable(perfcast main.cpp)
foreach(subject runs models studies jobs shell)
  perfcast_library(${subject} perfcast_cli)
  target_link_libraries(perfcast PRIVATE perfcast_cli_${subject})
endforeach()
add_dependencies(perfcast perfcast-guard perfcast-meter perfcast_runtime)
install(TARGETS perfcast)

install(FILES shell/perfcast.bash DESTINATION share/bash-completion/completions RENAME perfcast)
install(FILES shell/_perfcast DESTINATION share/zsh/site-functions)
install(FILES shell/perfcast.fish DESTINATION share/fish/vendor_completions.d)

add_custom_command(TARGET perfcast POST_BUILD COMMAND perfcast manual > perfcast.1 BYPRODUCTS perfcast.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfcast.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# Installs the program under all its names.
include(GNUInstallDirs)
set(bin ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  set(bin ${SKBUILD_SCRIPTS_DIR})
endif()

if(SKERRY_PREBUILT)
  install(PROGRAMS ${SKERRY_PREBUILT} DESTINATION ${bin} RENAME skerry COMPONENT program)
else()
  install(TARGETS skerry DESTINATION ${bin} COMPONENT program)
endif()

# A wheel cannot hold links, so each drop-in tool is a script that passes on its name.
foreach(name ${SKERRY_TOOLS})
  file(CONFIGURE OUTPUT launchers/${name} @ONLY CONTENT [[#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/skerry" @name@ "$@"
]])
  install(PROGRAMS ${PROJECT_BINARY_DIR}/launchers/${name} DESTINATION ${bin} COMPONENT program)
endforeach()
